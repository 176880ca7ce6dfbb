package page

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"
)

//go:embed *.html static
var files embed.FS

// assetVersion is a hash of all static files, which lets browsers cache them indefinitely.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "static/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := files.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func assetURL(name string) string { return "/static/" + name + "?v=" + assetVersion() }

func serveAsset(c *gin.Context) {
	c.Header("X-Content-Type-Options", "nosniff")
	if c.Query("v") == assetVersion() {
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Writer, c.Request, files, "static/"+c.Param("name"))
}
