package spec

// The node meta keys that tie a runner to its pool.
const (
	MetaPool       = "tacit.pool"       // the pool that a runner belongs to
	MetaOwner      = "tacit.owner"      // that pool's owner
	MetaNamespaces = "tacit.namespaces" // if set, the only namespaces whose work the node takes, with commas between
)
