package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	bolt "go.etcd.io/bbolt"
)

type bucket int

// The buckets of format 1. A job's key is its namespace and its id, each
// followed by a zero byte; numbers in keys are big-endian.
const (
	metaBucket        bucket = iota // the format, the indexes, and named blobs
	jobsBucket                      // job -> Job
	versionsBucket                  // job, index -> Version
	documentsBucket                 // job, index -> the job's JSON
	submissionsBucket               // job, index -> the submission's JSON
	openJobsBucket                  // job, while the scheduler has to remember it
	evalsBucket                     // id -> Evaluation
	jobEvalsBucket                  // job, id
	allocsBucket                    // id -> Allocation
	jobAllocsBucket                 // job, standing, index of the version, id
	nodeAllocsBucket                // node, standing, id; and node, 1 -> index
	reasonsBucket                   // evaluation's or allocation's id -> its explanation
	listsBucket                     // digest -> a list of constraints
	listUsesBucket                  // digest -> how many explanations refer to it
	nodesBucket                     // id -> Node
	nodeDocsBucket                  // id -> the node's JSON
	endedBucket                     // class, time, kind, id
	bucketCount
)

var bucketNames = [bucketCount]string{
	"meta", "jobs", "versions", "documents", "submissions", "open-jobs",
	"evaluations", "job-evaluations", "allocations", "job-allocations", "node-allocations",
	"explanations", "constraint-lists", "constraint-list-uses",
	"nodes", "node-documents", "ended",
}

// Tx is a view of the records and, inside Update, a change to them.
//
// Its methods return no errors. The first one is remembered and fails the
// whole transaction; until then a record that cannot be read looks absent.
// Bytes that it returns are valid until the transaction ends.
type Tx struct {
	// Now is the time of every change in the transaction.
	Now time.Time

	bolt    *bolt.Tx
	buckets [bucketCount]*bolt.Bucket
	err     error
	meter   func(size int) error // may be nil

	indexes *Indexes
	stepped bool // whether the present step has taken an index
	writes  int
	topics  []Topic

	// Records that change many times in a transaction are written at its end.
	jobs     map[JobKey]*Job
	evals    map[string]Evaluation
	listUses map[digest]int
}

// Indexes say when each kind of record last changed, and keep two totals.
type Indexes struct {
	Latest      uint64
	Jobs        uint64
	Evaluations uint64
	Allocations uint64
	Nodes       uint64
	Restored    uint64 // when any record may have changed

	Traces int    // how many evaluations and allocations are marked as ended
	Sum    uint32 // the checksums of all other records, combined by exclusive or
}

var indexesKey = []byte("indexes")

// Indexes returns the indexes as of now.
func (tx *Tx) Indexes() *Indexes {
	if tx.indexes == nil {
		if tx.indexes = load[Indexes](tx, metaBucket, indexesKey); tx.indexes == nil {
			tx.indexes = new(Indexes)
		}
	}
	return tx.indexes
}

// Index returns the index of the change being made. Each call to Update that
// changes something has its own.
func (tx *Tx) Index() uint64 {
	if !tx.stepped {
		tx.stepped = true
		tx.Indexes().Latest++
	}
	return tx.indexes.Latest
}

func (tx *Tx) step() { tx.stepped = false }

// advance moves every index to the given one.
func (tx *Tx) advance(to uint64) {
	x := tx.Indexes()
	x.Latest, x.Jobs, x.Evaluations, x.Allocations, x.Nodes, x.Restored = to, to, to, to, to, to
	tx.writes++
}

// changed records a change to a kind of record, and whom it concerns.
func (tx *Tx) changed(kind *uint64, topics ...Topic) uint64 {
	*kind = tx.Index()
	tx.topics = append(tx.topics, topics...)
	tx.writes++
	return *kind
}

func (tx *Tx) flush() error {
	if tx.writes > 0 {
		tx.flushJobs()
		tx.flushEvaluations()
		tx.flushListUses()
		tx.save(metaBucket, indexesKey, tx.Indexes())
	}
	return tx.err
}

// Blob returns the bytes kept under a name, or nil.
func (tx *Tx) Blob(name string) []byte { return tx.get(metaBucket, key("blob", name)) }

// PutBlob keeps bytes under a name.
func (tx *Tx) PutBlob(name string, data []byte) { tx.put(metaBucket, key("blob", name), data) }

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (tx *Tx) bucket(b bucket) *bolt.Bucket {
	if tx.buckets[b] == nil {
		tx.buckets[b] = tx.bolt.Bucket([]byte(bucketNames[b]))
	}
	return tx.buckets[b]
}

// key joins the parts of a key, so that each prefix of parts can be scanned.
func key(parts ...string) []byte {
	k := make([]byte, 0, 96)
	for _, part := range parts {
		k = append(append(k, part...), 0)
	}
	return k
}

func keyParts(k []byte) []string { return strings.Split(string(k), "\x00") }

// Every value ends with a checksum of its key and itself, since bbolt has none.
const checksumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(k, data []byte) uint32 {
	return crc32.Update(crc32.Checksum(k, castagnoli), castagnoli, data)
}

// checksumOf returns the checksum that a value carries, or 0 if there is no value.
func checksumOf(value []byte) uint32 {
	if len(value) < checksumSize {
		return 0
	}
	return binary.BigEndian.Uint32(value[len(value)-checksumSize:])
}

func intact(k, value []byte) bool {
	n := len(value) - checksumSize
	return n >= 0 && checksum(k, value[:n]) == checksumOf(value)
}

func (tx *Tx) unseal(b bucket, k, value []byte) []byte {
	if value == nil {
		return nil
	}
	if tx.meter != nil && tx.err == nil {
		tx.fail(tx.meter(len(value)))
	}
	if tx.meter != nil && tx.err != nil {
		return nil
	}
	if !intact(k, value) {
		tx.fail(fmt.Errorf("the data file is damaged: a record among its %s fails its checksum", bucketNames[b]))
		return nil
	}
	n := len(value) - checksumSize
	return value[:n:n]
}

func (tx *Tx) get(b bucket, k []byte) []byte { return tx.unseal(b, k, tx.bucket(b).Get(k)) }

func (tx *Tx) put(b bucket, k, data []byte) {
	value := append(make([]byte, 0, len(data)+checksumSize), data...)
	value = binary.BigEndian.AppendUint32(value, checksum(k, data))
	tx.replacing(b, k, value)
	tx.fail(tx.bucket(b).Put(k, value))
}

func (tx *Tx) delete(b bucket, k []byte) {
	tx.replacing(b, k, nil)
	tx.fail(tx.bucket(b).Delete(k))
}

func (tx *Tx) replacing(b bucket, k, value []byte) {
	tx.writes++
	tx.Indexes().Sum ^= checksumOf(tx.bucket(b).Get(k)) ^ checksumOf(value)
}

// scan yields the records whose keys have the prefix, from the first that is
// not before from. The bucket must not change meanwhile.
func (tx *Tx) scan(b bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	return func(yield func(k, data []byte) bool) {
		c := tx.bucket(b).Cursor()
		for k, value := c.Seek(from); k != nil && bytes.HasPrefix(k, prefix); k, value = c.Next() {
			if data := tx.unseal(b, k, value); data == nil || !yield(k, data) {
				return
			}
		}
	}
}

// suffixes returns the rest of each key that has the prefix, less skip bytes.
func (tx *Tx) suffixes(b bucket, prefix []byte, skip int) []string {
	var rest []string
	for k := range tx.scan(b, prefix, nil) {
		rest = append(rest, string(k[len(prefix)+skip:]))
	}
	return rest
}

var encoding = json.JoinOptions(
	json.OmitZeroStructFields(true),
	json.Deterministic(true),
	jsonv1.FormatDurationAsNano(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
)

func (tx *Tx) encode(record any) []byte {
	data, err := json.Marshal(record, encoding)
	tx.fail(err)
	return data
}

func (tx *Tx) save(b bucket, k []byte, record any) { tx.put(b, k, tx.encode(record)) }

func decode[T any](tx *Tx, data []byte) *T {
	if data == nil {
		return nil
	}
	record := new(T)
	if err := json.Unmarshal(data, record, encoding); err != nil {
		tx.fail(fmt.Errorf("the data file is damaged: %w", err))
		return nil
	}
	return record
}

func load[T any](tx *Tx, b bucket, k []byte) *T { return decode[T](tx, tx.get(b, k)) }

// records yields the decoded records that scan finds.
func records[T any](tx *Tx, b bucket, prefix, from []byte) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, data := range tx.scan(b, prefix, from) {
			if record := decode[T](tx, data); record == nil || !yield(record) {
				return
			}
		}
	}
}
