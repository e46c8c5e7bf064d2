package rules

// MayBeRead reports whether a recorded object may be the one that a lookup reads, given that both are of one kind.
// Only another cluster rules that out: providers whose configs differ may still see the same objects.
func MayBeRead(recorded, read Object) bool {
	elsewhere := recorded.Site.Cluster != "" && read.Site.Cluster != "" && recorded.Site.Cluster != read.Site.Cluster
	return recorded.ID == read.ID && !elsewhere
}
