package embedded

import (
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/scheduler"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/jobdiff"
)

func jobKey(r *http.Request) store.JobKey {
	return store.JobKey{Namespace: api.Namespace(r), ID: api.Param(r, "job")}
}

// queryJob answers a read about the job in the path, which must exist.
func (s *Server) queryJob(w http.ResponseWriter, r *http.Request, read func(*store.Tx, *store.Job) (answer, error)) error {
	key := jobKey(r)
	return s.query(w, r, store.JobTopic(key), func(tx *store.Tx) (answer, error) {
		job := tx.Job(key)
		if job == nil {
			return answer{index: tx.Indexes().Jobs}, scheduler.NoSuchJob(key)
		}
		return read(tx, job)
	})
}

func (s *Server) readJob(w http.ResponseWriter, r *http.Request) error {
	key := jobKey(r)
	return s.query(w, r, store.JobTopic(key), func(tx *store.Tx) (answer, error) {
		text, index := tx.CurrentJSON(key, api.AsStored(r))
		if text == nil {
			return answer{index: tx.Indexes().Jobs}, scheduler.NoSuchJob(key)
		}
		return answer{index: index, body: text}, nil
	})
}

func (s *Server) readSummary(w http.ResponseWriter, r *http.Request) error {
	return s.queryJob(w, r, func(_ *store.Tx, job *store.Job) (answer, error) {
		return answer{index: job.SummaryIndex, body: summaryOf(job)}, nil
	})
}

func summaryOf(job *store.Job) *nomad.JobSummary {
	return &nomad.JobSummary{
		JobID: job.ID, Namespace: job.Namespace, Summary: job.Summary, Children: &nomad.JobChildrenSummary{},
		CreateIndex: job.CreateIndex, ModifyIndex: job.SummaryIndex,
	}
}

func (s *Server) readSubmission(w http.ResponseWriter, r *http.Request) error {
	wanted, given, err := number(r, "version")
	if err != nil {
		return err
	}
	return s.queryJob(w, r, func(tx *store.Tx, job *store.Job) (answer, error) {
		v := &job.Current
		if given {
			if v, err = findVersion(tx, job, wanted); err != nil {
				return answer{index: job.ModifyIndex}, err
			}
		}
		submission := tx.Submission(job.JobKey, v)
		if submission == nil {
			return answer{index: job.ModifyIndex},
				api.Errorf(http.StatusNotFound, "job source not found: version %d was registered without one", v.Number)
		}
		return answer{index: job.ModifyIndex, body: submission}, nil
	})
}

func findVersion(tx *store.Tx, job *store.Job, wanted uint64) (*store.Version, error) {
	for _, v := range tx.Versions(job) {
		if v.Number == wanted {
			return v, nil
		}
	}
	return nil, api.Errorf(http.StatusNotFound, "version %d of the job not found: the latest is %d, and the last %d are kept",
		wanted, job.Current.Number, store.VersionsKept)
}

// readVersions lists a job's versions, the newest first. Each diff is against
// the version before or, with diff_version, against that one.
func (s *Server) readVersions(w http.ResponseWriter, r *http.Request) error {
	withDiffs, err := flag(r, "diffs")
	if err != nil {
		return err
	}
	baseNumber, hasBase, err := number(r, "diff_version")
	if err != nil {
		return err
	}
	if api.Query(r).Get("diff_tag") != "" {
		return api.Errorf(http.StatusBadRequest, "diff_tag is not supported: the embedded server has no version tags; use diff_version")
	}
	return s.queryJob(w, r, func(tx *store.Tx, job *store.Job) (answer, error) {
		var reply struct {
			Versions []raw
			Diffs    []*nomad.JobDiff
			Index    uint64
		}
		reply.Index = job.ModifyIndex
		var specs []*spec.Job
		for _, v := range tx.Versions(job) {
			text, _ := tx.JobJSON(job, v, api.AsStored(r))
			if reply.Versions = append(reply.Versions, text); withDiffs {
				authored, _ := tx.Authored(job, v)
				specs = append(specs, authored)
			}
		}
		var base *spec.Job
		if withDiffs && hasBase {
			v, err := findVersion(tx, job, baseNumber)
			if err != nil {
				return answer{}, err
			}
			base, _ = tx.Authored(job, v)
		}
		reply.Diffs = diffs(specs, base)
		return answer{index: reply.Index, body: reply}, nil
	})
}

func diffs(versions []*spec.Job, base *spec.Job) []*nomad.JobDiff {
	var all []*nomad.JobDiff
	for i, version := range versions {
		if base != nil {
			all = append(all, jobdiff.Jobs(base, version))
		} else if i+1 < len(versions) {
			all = append(all, jobdiff.Jobs(versions[i+1], version))
		}
	}
	return all
}

func (s *Server) listJobs(w http.ResponseWriter, r *http.Request) error {
	list, err := newNamespacedListing(r)
	if err != nil {
		return err
	}
	withMeta, err := flag(r, "meta")
	if err != nil {
		return err
	}
	return s.query(w, r, store.AllJobs, func(tx *store.Tx) (answer, error) {
		return list.page(tx.Indexes().Jobs, func(yield func(entry) bool) {
			for job := range listedJobs(tx, list) {
				e := entry{
					token:   url.QueryEscape(job.Namespace) + "/" + url.QueryEscape(job.ID),
					subject: func() any { return &tx.Spec(job, &job.Current).Job },
					item:    func() any { return jobStub(tx, job, withMeta) },
				}
				if !yield(e) {
					return
				}
			}
		})
	})
}

func listedJobs(tx *store.Tx, list *listing) iter.Seq[*store.Job] {
	namespaces := slices.Values([]string{list.namespace})
	if list.namespace == allNamespaces {
		namespaces = tx.Namespaces()
	}
	token, _ := url.QueryUnescape(list.from) // a garbled token starts from the top
	fromNamespace, fromID, _ := strings.Cut(token, "/")
	return func(yield func(*store.Job) bool) {
		for namespace := range namespaces {
			if namespace < fromNamespace || !list.covers(namespace) {
				continue
			}
			if namespace != fromNamespace {
				fromID = ""
			}
			for job := range tx.Jobs(namespace, list.prefix, fromID) {
				if !yield(job) {
					return
				}
			}
		}
	}
}

func jobStub(tx *store.Tx, job *store.Job, withMeta bool) *nomad.JobListStub {
	stub := &nomad.JobListStub{
		ID: job.ID, Namespace: job.Namespace, Name: job.Name, ParentID: job.ParentID,
		Type: job.Type, Priority: job.Priority, Datacenters: job.Datacenters,
		Periodic: job.Periodic, ParameterizedJob: job.Parameterized,
		Stop: job.Current.Stop, Status: job.Status, JobSummary: summaryOf(job), SubmitTime: job.Current.SubmitTime,
		CreateIndex: job.CreateIndex, ModifyIndex: job.ModifyIndex, JobModifyIndex: job.Current.Index,
	}
	if withMeta {
		text, _ := tx.JobJSON(job, &job.Current, false)
		meta := gjson.GetBytes(text, "Meta")
		_ = json.Unmarshal([]byte(meta.Raw), &stub.Meta) // it was encoded from the same type
	}
	return stub
}

// listNamespaces lists the namespaces in use. One needs no creating: it exists
// for as long as it holds a job.
func (s *Server) listNamespaces(w http.ResponseWriter, r *http.Request) error {
	prefix := api.Query(r).Get("prefix")
	return s.query(w, r, store.AllJobs, func(tx *store.Tx) (answer, error) {
		names := slices.AppendSeq([]string{nomad.DefaultNamespace}, tx.Namespaces())
		slices.Sort(names)
		namespaces := []nomad.Namespace{}
		for _, name := range slices.Compact(names) {
			if strings.HasPrefix(name, prefix) && api.CallerOf(r).MayRead(name) {
				namespaces = append(namespaces, nomad.Namespace{Name: name})
			}
		}
		return answer{index: tx.Indexes().Jobs, body: namespaces}, nil
	})
}
