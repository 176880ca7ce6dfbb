package harness

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Mutation is a bug planted in a copy of the production source.
type Mutation struct {
	Name string
	// Files is a glob. Original must occur exactly once in the files that match it and are not tests.
	Files, Original string
	// Replacement can use BUG, a condition that is true when the mutation is enabled, and the functions in mutationSwitchSource.
	Replacement string
	// ViolationPattern matches the test failure that must detect the mutation.
	ViolationPattern string
}

const mutationSwitchSource = `package %s
import ("os"; "runtime/debug"; "strings")
var planted = os.Getenv("FF_TEST_PLANTED")
func when[T any](on bool, then, otherwise T) T { if on { return then }; return otherwise }
func isCalledFrom(name string) bool { return strings.Contains(string(debug.Stack()), name) }
`

// RequireDetection builds the tests of the current package once from mutated copies of the source. For each of
// mutations it runs the tests that match testPattern, with env and that mutation enabled, and requires its violation.
func RequireDetection(t *testing.T, mutations []Mutation, testPattern string, env ...string) {
	t.Helper()
	program := buildMutatedTests(t, mutations)
	for _, mutation := range mutations {
		t.Run(mutation.Name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), program, "-test.run="+testPattern)
			cmd.Env = slices.Concat(os.Environ(), env, []string{"FF_TEST_PLANTED=" + mutation.Name})
			output, err := cmd.CombinedOutput()
			require.Error(t, err, "the tests passed")
			require.Regexp(t, mutation.ViolationPattern, string(output))
		})
	}
}

// buildMutatedTests returns the path of a test binary that contains all of mutations.
func buildMutatedTests(t *testing.T, mutations []Mutation) string {
	sources := map[string]string{}
	for _, mutation := range mutations {
		path := findMutatedFile(t, mutation)
		if sources[path] == "" {
			sources[path] = readSource(t, path)
		}
		replacement := strings.ReplaceAll(mutation.Replacement, "BUG", fmt.Sprintf("(planted == %q)", mutation.Name))
		require.Contains(t, sources[path], mutation.Original, "an earlier mutation replaced the source text for %q", mutation.Name)
		sources[path] = strings.Replace(sources[path], mutation.Original, replacement, 1)
		sources[filepath.Join(filepath.Dir(path), "planted.go")] = fmt.Sprintf(mutationSwitchSource, filepath.Base(filepath.Dir(path)))
	}
	directory := t.TempDir()
	copyPaths := map[string]string{}
	for path, text := range sources {
		copyPaths[path] = filepath.Join(directory, fmt.Sprint(len(copyPaths), ".go"))
		require.NoError(t, os.WriteFile(copyPaths[path], []byte(text), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copyPaths})
	require.NoError(t, err)
	overlayPath := filepath.Join(directory, "overlay.json")
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))
	program := filepath.Join(directory, "mutated.test")
	Output(t, exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", overlayPath, "-o", program))
	return program
}

// findMutatedFile returns the absolute path of the file that contains mutation.Original.
func findMutatedFile(t *testing.T, mutation Mutation) string {
	pattern, err := filepath.Abs(mutation.Files)
	require.NoError(t, err)
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	var occurrences []string
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			occurrences = append(occurrences, slices.Repeat([]string{path}, strings.Count(readSource(t, path), mutation.Original))...)
		}
	}
	require.Len(t, occurrences, 1, "the source text for %q has changed", mutation.Name)
	return occurrences[0]
}

func readSource(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
