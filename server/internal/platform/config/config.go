// Package config reads the settings that all commands share. A module reads its own settings through
// Config.Getenv when it is constructed.
package config

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/finfence/finfence/shared/baseurl"
)

// DefaultListen is the default value of FF_LISTEN.
const DefaultListen = "127.0.0.1:8403"

// Config contains the server's settings.
type Config struct {
	Listen string
	// BaseURL is the public URL, without a trailing slash.
	BaseURL     string
	DataDir     string
	DatabaseURL string
	// Secret is empty if the secret is stored in the data directory.
	Secret string
	// Getenv reads any other FF_ variable.
	Getenv func(name string) string
	// Clock replaces time.Now.
	Clock func() time.Time
	// InsecurePasswordHashing selects the cheapest password hash. Only tests set it; it has no variable.
	InsecurePasswordHashing bool
	// ObserveImportBytes, if set, is called with the total size of the files being imported whenever that changes.
	ObserveImportBytes func(int64)
}

// Load reads the FF_ variables through getenv. directoryName is the base name of the default data
// directory.
func Load(getenv func(string) string, directoryName string) (Config, error) {
	config := Config{
		Listen:      cmp.Or(getenv("FF_LISTEN"), DefaultListen),
		DataDir:     getenv("FF_DATA_DIR"),
		DatabaseURL: getenv("FF_DATABASE_URL"),
		Secret:      getenv("FF_SECRET"),
		Getenv:      getenv,
	}
	_, port, err := net.SplitHostPort(config.Listen)
	if err != nil {
		return Config{}, fmt.Errorf("FF_LISTEN must be a host and port such as %s: %w", DefaultListen, err)
	}
	base, err := baseurl.Parse(cmp.Or(getenv("FF_BASE_URL"), "http://localhost:"+port))
	if err != nil {
		return Config{}, err
	}
	config.BaseURL = base.String()
	if config.DataDir == "" {
		root, err := getUserDataDir(getenv)
		if err != nil {
			return Config{}, fmt.Errorf("set FF_DATA_DIR, because there is no default data directory: %w", err)
		}
		config.DataDir = filepath.Join(root, directoryName)
	}
	return config, nil
}

// GetList returns the comma- or space-separated entries of the variable name.
func (c Config) GetList(name string) []string {
	return strings.Fields(strings.ReplaceAll(c.Getenv(name), ",", " "))
}

// DatabasePath returns the path of the SQLite database file.
func (c Config) DatabasePath() string { return filepath.Join(c.DataDir, "finfence.db") }

func getUserDataDir(getenv func(string) string) (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%: a database must not roam
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	if dir := getenv("XDG_DATA_HOME"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
