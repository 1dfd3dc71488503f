package objects

import (
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
)

// BulkHeader asks that an upload be a bulk object, which costs little more than
// writing its file. Its ETag is not an MD5, as in a bucket with a KMS key. Its
// copies share its file, and the time at which the last of them was made.
const BulkHeader = "Cupel-Bulk"

// BulkBytes is the size from which that is worth asking for.
const BulkBytes = 1 << 20

// mostReserved bounds what is set aside for an upload on its own word.
const mostReserved = 64 << 20

// isBulk reports whether a request is a plain upload that asks to be a bulk object.
func isBulk(r *http.Request) bool {
	return r.Header.Get(BulkHeader) != "" && r.Method == http.MethodPut && !r.URL.Query().Has("uploadId") &&
		r.Header.Get("If-Match")+r.Header.Get("If-None-Match") == ""
}

// putBulk stores an upload, and returns what stands in for its MD5.
func (s *Store) putBulk(bucket, key string, r *http.Request) ([]byte, error) {
	headers := map[string]string{}
	for name := range r.Header {
		headers[name] = r.Header.Get(name)
	}
	content := &checksummed{content: r.Body}
	err := s.put(bucket, key, upload{content: content, size: r.ContentLength, headers: keptHeaders(headers), bulk: true})
	return content.Sum(nil), err
}

// checksummed is a summer whose 16 bytes are a quick hash.
type checksummed struct {
	content io.Reader
	hash    xxh3.Hasher128
}

func (c *checksummed) Read(p []byte) (int, error) { return io.TeeReader(c.content, &c.hash).Read(p) }

// WriteTo spares content that is in memory a copy.
func (c *checksummed) WriteTo(w io.Writer) (int64, error) {
	return io.Copy(io.MultiWriter(w, &c.hash), c.content)
}

func (c *checksummed) Sum(into []byte) []byte { return c.hash.Sum(into) }

// link gives a bulk object a second key. It fails for any other object, and on a file system without links.
func (s *Store) link(fromBucket, fromKey, bucket, key string) (info Info, err error) {
	linked := filepath.Join(s.uploads(), uuid.NewString())
	if err := os.Link(s.objectPath(fromBucket, fromKey), linked); err != nil {
		return info, err
	}
	defer os.Remove(linked)
	if info, err = statObject(linked); err != nil {
		return info, err
	}
	if !info.Bulk {
		return info, os.ErrInvalid
	}
	if err := os.Chtimes(linked, s.now(), s.now()); err != nil {
		return info, err
	}
	return info, s.exclusively(func() error { return s.publish(linked, bucket, key, nil) })
}
