//go:build !amd64

package intercept

// olderCalls is empty, since newer processors have only the calls that take a folder's descriptor.
func olderCalls() map[uint32]call { return map[uint32]call{} }
