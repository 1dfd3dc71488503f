// Package disk gives the system hints about large files. Where one fails or is not to be had, writing is only slower.
package disk
