openapi: 3.0.3
info:
  title: Tacit
  version: "1"
  description: |
    Routes outside /v1/tacit/ are Nomad's, and so are their objects. This document
    gives the fields that Tacit adds, and those that a client can rely on.

    The tag says which back end answers a route itself. The gateway relays any other
    route to Nomad, and the embedded server answers 501. PUT and POST mean the same.
    A job's id may contain slashes. Errors are plain text.
servers: [{url: "http://127.0.0.1:4650"}]
security: [{}, {nomadToken: []}, {bearer: []}]
tags:
  - {name: both, description: The embedded server and the gateway}
  - {name: embedded, description: The embedded server alone}
  - {name: gateway, description: The gateway alone}
  - {name: agent, description: What an agent calls on the embedded server}

paths:
  /v1/jobs/parse:
    put:
      tags: [embedded]
      summary: Turn a jobspec into JSON
      parameters: [$ref: "#/components/parameters/var", $ref: "#/components/parameters/variables", $ref: "#/components/parameters/workspace"]
      requestBody:
        content:
          application/json: {schema: {type: object, required: [JobHCL], properties: {JobHCL: {type: string}, Variables: {type: string}, Canonicalize: {type: boolean}}}}
          application/hcl: {schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Job"}, default: {$ref: "#/components/responses/Error"}}
  /v1/validate/job:
    put:
      tags: [both]
      summary: Report on a job, with status 200 also when it is invalid
      parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/default_namespace", $ref: "#/components/parameters/verbose", $ref: "#/components/parameters/var", $ref: "#/components/parameters/variables", $ref: "#/components/parameters/workspace"]
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses:
        "200": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      tags: [both]
      summary: List jobs; with meta=true, each has its author's meta
      parameters: [$ref: "#/components/parameters/prefix", $ref: "#/components/parameters/filter", $ref: "#/components/parameters/per_page", $ref: "#/components/parameters/next_token", $ref: "#/components/parameters/index", $ref: "#/components/parameters/wait"]
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
    put:
      tags: [both]
      summary: Admit and register a job; a refused one gets 400
      parameters: [$ref: "#/components/parameters/verbose", $ref: "#/components/parameters/tacit_diagnostics", $ref: "#/components/parameters/var", $ref: "#/components/parameters/variables", $ref: "#/components/parameters/workspace", $ref: "#/components/parameters/check_index"]
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses: {"200": {$ref: "#/components/responses/Registered"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [both]
      summary: Read a job, without its implicit constraints
      parameters: [$ref: "#/components/parameters/index", $ref: "#/components/parameters/wait"]
      responses: {"200": {$ref: "#/components/responses/Job"}, default: {$ref: "#/components/responses/Error"}}
    put:
      tags: [both]
      summary: Admit and register the job with this id
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses: {"200": {$ref: "#/components/responses/Registered"}, default: {$ref: "#/components/responses/Error"}}
    delete:
      tags: [embedded]
      summary: Stop a job
      parameters: [{name: purge, in: query, description: Forget it too, schema: {type: boolean}}]
      responses: {"200": {$ref: "#/components/responses/Evaluated"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/plan:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace", $ref: "#/components/parameters/verbose", $ref: "#/components/parameters/tacit_diagnostics"]
    put:
      tags: [both]
      summary: Say what registering a job would do
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses:
        "200":
          description: The plan
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Findings"
                  - {type: object, required: [JobModifyIndex, Annotations], properties: {JobModifyIndex: {type: integer}, Diff: {type: object, nullable: true}, Annotations: {type: object}, FailedTGAllocs: {type: object, nullable: true}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/job/{job}/revert:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    put:
      tags: [both]
      summary: Admit and register an earlier version
      requestBody: {content: {application/json: {schema: {type: object, required: [JobVersion], properties: {JobID: {type: string}, JobVersion: {type: integer}, EnforcePriorVersion: {type: integer, nullable: true}}}}}}
      responses: {"200": {$ref: "#/components/responses/Registered"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/scale:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [embedded]
      summary: Read each group's counts
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
    put:
      tags: [both]
      summary: Change a group's count; a higher one is admitted first
      requestBody: {content: {application/json: {schema: {type: object, required: [Count, Target], properties: {Count: {type: integer}, Target: {type: object, properties: {Group: {type: string}}}}}}}}
      responses: {"200": {$ref: "#/components/responses/Evaluated"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/dispatch:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    put:
      tags: [gateway]
      summary: Admit and dispatch a child of a parameterized job
      requestBody: {content: {application/json: {schema: {type: object, properties: {Meta: {type: object, nullable: true}, Payload: {type: string, format: byte, nullable: true}, Priority: {type: integer}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/dispatch/payload:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    put:
      tags: [gateway]
      summary: The same, with the body as the payload
      requestBody: {content: {"*/*": {schema: {type: string, format: binary}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/periodic/force:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    put:
      tags: [gateway]
      summary: Admit and launch a child of a periodic job
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/evaluate:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    put:
      tags: [embedded]
      summary: Evaluate a job again
      responses: {"200": {$ref: "#/components/responses/Evaluated"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/versions:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [both]
      summary: List a job's versions, the newest first
      parameters: [{name: diffs, in: query, schema: {type: boolean}}]
      responses:
        "200":
          description: The versions
          content: {application/json: {schema: {type: object, required: [Versions], properties: {Versions: {type: array, items: {$ref: "#/components/schemas/Job"}}, Diffs: {type: array, nullable: true, items: {type: object}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/job/{job}/submission:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [embedded]
      summary: Read a version's source, byte for byte
      parameters: [{name: version, in: query, schema: {type: integer}}]
      responses:
        "200": {description: The source, content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/job/{job}/summary:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [embedded]
      summary: Count a job's allocations by status
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/allocations:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [embedded]
      summary: List a job's allocations
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/evaluations:
    parameters: [$ref: "#/components/parameters/job", $ref: "#/components/parameters/namespace"]
    get:
      tags: [both]
      summary: List a job's evaluations
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/job/{job}/deployment:
    parameters: [$ref: "#/components/parameters/job"]
    get:
      tags: [embedded]
      summary: Always null, as the embedded server makes no deployments
      responses:
        "200": {description: Nothing, content: {application/json: {schema: {type: object, nullable: true}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/job/{job}/deployments:
    parameters: [$ref: "#/components/parameters/job"]
    get:
      tags: [embedded]
      summary: Always empty, as the embedded server makes no deployments
      responses: {"200": {$ref: "#/components/responses/Objects"}, default: {$ref: "#/components/responses/Error"}}
  /v1/namespaces:
    get:
      tags: [embedded]
      summary: List the namespaces that hold a job
      responses: {"200": {$ref: "#/components/responses/Objects"}, default: {$ref: "#/components/responses/Error"}}
  /v1/regions:
    get:
      tags: [embedded]
      summary: List the one region
      responses:
        "200": {description: Its name, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/evaluations:
    get:
      tags: [both]
      summary: List evaluations
      parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/prefix", $ref: "#/components/parameters/filter", $ref: "#/components/parameters/per_page", $ref: "#/components/parameters/next_token"]
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/evaluation/{eval}:
    parameters: [$ref: "#/components/parameters/eval"]
    get:
      tags: [both]
      summary: Read an evaluation, with the constraints that were in force
      responses:
        "200": {description: The evaluation, content: {application/json: {schema: {$ref: "#/components/schemas/Evaluation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/evaluation/{eval}/allocations:
    parameters: [$ref: "#/components/parameters/eval"]
    get:
      tags: [embedded]
      summary: List the allocations that an evaluation made
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/allocations:
    get:
      tags: [embedded]
      summary: List allocations
      parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/prefix", $ref: "#/components/parameters/filter", $ref: "#/components/parameters/per_page", $ref: "#/components/parameters/next_token"]
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/allocation/{alloc}:
    parameters: [$ref: "#/components/parameters/alloc"]
    get:
      tags: [both]
      summary: Read an allocation, with why it is where it is
      responses:
        "200": {description: The allocation, content: {application/json: {schema: {$ref: "#/components/schemas/Allocation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/allocation/{alloc}/stop:
    parameters: [$ref: "#/components/parameters/alloc"]
    put:
      tags: [embedded]
      summary: Stop an allocation and place it again
      responses: {"200": {$ref: "#/components/responses/Evaluated"}, default: {$ref: "#/components/responses/Error"}}
  /v1/client/fs/logs/{alloc}:
    parameters: [$ref: "#/components/parameters/alloc"]
    get:
      tags: [embedded]
      summary: Read or follow a task's output
      parameters:
        - {name: task, in: query, required: true, schema: {type: string}}
        - {name: type, in: query, required: true, schema: {type: string, enum: [stdout, stderr]}}
        - {name: follow, in: query, schema: {type: boolean}}
        - {name: plain, in: query, description: Text rather than Nomad's JSON frames, schema: {type: boolean}}
      responses:
        "200": {description: The output, content: {text/plain: {}, application/json: {}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes:
    get:
      tags: [embedded]
      summary: List nodes
      parameters: [$ref: "#/components/parameters/prefix", $ref: "#/components/parameters/filter", $ref: "#/components/parameters/per_page", $ref: "#/components/parameters/next_token"]
      responses: {"200": {$ref: "#/components/responses/Stubs"}, default: {$ref: "#/components/responses/Error"}}
  /v1/node/{node}:
    parameters: [$ref: "#/components/parameters/node"]
    get:
      tags: [embedded]
      summary: Read a node
      responses: {"200": {$ref: "#/components/responses/Node"}, default: {$ref: "#/components/responses/Error"}}
  /v1/node/{node}/allocations:
    parameters: [$ref: "#/components/parameters/node"]
    get:
      tags: [both]
      summary: Read a node's allocations whole
      parameters: [{name: omit_jobs, in: query, description: "Leave each allocation's Job null, on the embedded server", schema: {type: boolean}}]
      responses:
        "200": {description: The allocations, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Allocation"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/node/{node}/eligibility:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [embedded]
      summary: Let a node take new work, or not
      requestBody: {content: {application/json: {schema: {type: object, required: [Eligibility], properties: {Eligibility: {type: string, enum: [eligible, ineligible]}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/node/{node}/drain:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [embedded]
      summary: Move a node's work elsewhere, or stop doing so
      requestBody: {content: {application/json: {schema: {type: object, properties: {DrainSpec: {type: object, nullable: true}, MarkEligible: {type: boolean}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/node/{node}/purge:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [embedded]
      summary: Remove a node
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/client/metadata:
    put:
      tags: [embedded]
      summary: Set a node's meta; null removes a key
      requestBody: {content: {application/json: {schema: {type: object, required: [Meta], properties: {NodeID: {type: string}, Meta: {type: object, additionalProperties: {type: string, nullable: true}}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/nodes:
    get:
      tags: [both]
      summary: Read every node's document
      responses:
        "200": {description: The nodes, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Node"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/node/{node}:
    parameters: [$ref: "#/components/parameters/node"]
    get:
      tags: [embedded]
      summary: Read a node
      responses: {"200": {$ref: "#/components/responses/Node"}, default: {$ref: "#/components/responses/Error"}}
    put:
      tags: [embedded]
      summary: Add or replace a node that needs no heartbeat
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
    delete:
      tags: [embedded]
      summary: Remove a node
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}

  /v1/tacit/node/{node}/register:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [agent]
      summary: Make a node ready, with its fingerprint and labels; 409 while another agent has its id
      requestBody: {content: {application/json: {schema: {type: object, required: [Node], properties: {Node: {$ref: "#/components/schemas/Node"}, Load: {$ref: "#/components/schemas/NodeLoad"}}}}}}
      responses: {"200": {$ref: "#/components/responses/Lease"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/node/{node}/heartbeat:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [agent]
      summary: Keep a node ready; 404 asks it to register again
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NodeLoad"}}}}
      responses: {"200": {$ref: "#/components/responses/Lease"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/node/{node}/leave:
    parameters: [$ref: "#/components/parameters/node"]
    put:
      tags: [agent]
      summary: Mark a node down at once
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/node/{node}/assignments:
    parameters: [$ref: "#/components/parameters/node", $ref: "#/components/parameters/index", $ref: "#/components/parameters/wait"]
    get:
      tags: [agent]
      summary: Wait for the allocations that a node should run and stop
      responses:
        "200":
          description: The assignments
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [Index]
                properties:
                  Index: {type: integer}
                  Run: {type: array, nullable: true, items: {type: object, required: [ID, ClientStatus], properties: {ID: {type: string}, ClientStatus: {type: string}}}}
                  Stop: {$ref: "#/components/schemas/Strings"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/node/{node}/allocation/{alloc}/start:
    parameters: [$ref: "#/components/parameters/node", $ref: "#/components/parameters/alloc"]
    put:
      tags: [agent]
      summary: Take over an allocation; 409 if the node is no longer eligible for it, 503 while its parallel cluster cannot start yet
      responses:
        "200":
          description: The allocation, and more for its tasks' environment
          content: {application/json: {schema: {type: object, required: [Allocation], properties: {Allocation: {type: object}, Env: {$ref: "#/components/schemas/Labels"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/node/{node}/allocation/{alloc}/status:
    parameters: [$ref: "#/components/parameters/node", $ref: "#/components/parameters/alloc"]
    put:
      tags: [agent]
      summary: Report an allocation's status
      requestBody: {content: {application/json: {schema: {type: object, required: [ClientStatus], properties: {ClientStatus: {type: string, enum: [pending, running, complete, failed, lost]}, ClientDescription: {type: string}, TaskStates: {type: object, nullable: true}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/node/{node}/allocation/{alloc}/logs:
    parameters: [$ref: "#/components/parameters/node", $ref: "#/components/parameters/alloc"]
    put:
      tags: [agent]
      summary: Send a piece of a task's output
      requestBody: {content: {application/json: {schema: {type: object, required: [Task, Stream, Data], properties: {Task: {type: string}, Stream: {type: string, enum: [stdout, stderr]}, Offset: {type: integer}, Data: {type: string, format: byte}}}}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}

  /v1/tacit/pools:
    get:
      tags: [both]
      summary: Read the providers and pools against their caps; a gateway needs -controller
      responses:
        "200": {description: The pools, content: {application/json: {schema: {$ref: "#/components/schemas/Pools"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/system/gc:
    put:
      tags: [embedded]
      summary: Collect ended work now
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/snapshot:
    get:
      tags: [embedded]
      summary: Save a snapshot
      responses:
        "200": {description: The records as of one instant, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [embedded]
      summary: Restore a snapshot
      requestBody: {content: {application/octet-stream: {}}}
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/event/stream:
    get:
      tags: [gateway]
      summary: Follow Nomad's events, with jobs as their authors wrote them
      responses:
        "200": {description: A JSON object on each line, content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/gateway:
    get:
      tags: [gateway]
      summary: Read the gateway's mode and the state of its node mirror
      responses:
        "200":
          description: The state
          content: {application/json: {schema: {type: object, required: [WarnOnly, MirrorStale], properties: {WarnOnly: {type: boolean}, MirrorAgeSeconds: {type: number}, MirrorStale: {type: boolean}, MirrorError: {type: string}, Controller: {type: object, properties: {Leader: {type: boolean}, WaitingJobs: {type: integer}, Error: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/health:
    get:
      tags: [both]
      summary: Answer as long as the process serves
      responses: {"200": {$ref: "#/components/responses/Object"}}
  /v1/tacit/ready:
    get:
      tags: [both]
      summary: Answer 503 while the back end cannot do its work
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/metrics:
    get:
      tags: [both]
      summary: Read the Prometheus metrics
      responses: {"200": {description: The metrics, content: {text/plain: {}}}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/caller:
    get:
      tags: [both]
      summary: Read who the server takes the caller for
      responses:
        "200":
          description: Name is empty without a token; Unlimited says that the caller is known to read every namespace
          content: {application/json: {schema: {type: object, required: [Name, Anonymous, Unlimited]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/implicit:
    get:
      tags: [both]
      summary: Read a stored job's ImplicitChanges, the constraints that hooks and images Granted it, and those that it is Lacking
      parameters: [$ref: "#/components/parameters/namespace", {name: job, in: query, required: true, schema: {type: string}}]
      responses: {"200": {$ref: "#/components/responses/Object"}, default: {$ref: "#/components/responses/Error"}}
  /v1/tacit/policy:
    get:
      tags: [both]
      summary: Read the exemptions and the latest refusals, for the namespaces whose jobs the caller may list
      responses:
        "200":
          description: The refusals are this server's own, the newest first
          content:
            application/json:
              schema:
                type: object
                required: [Exemptions, Refusals]
                properties:
                  Exemptions: {type: array, items: {type: object, required: [Name, Rules, Expires, Reason]}}
                  Refusals: {type: array, items: {type: object, required: [Time, RequestID, Caller, Operation, Namespace, Job, Codes]}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tacit/openapi.yaml:
    get:
      tags: [both]
      summary: Read this document
      responses: {"200": {description: The document, content: {application/yaml: {}}}}

components:
  securitySchemes:
    nomadToken: {type: apiKey, in: header, name: X-Nomad-Token}
    bearer: {type: http, scheme: bearer}

  parameters:
    job: {name: job, in: path, required: true, schema: {type: string}}
    node: {name: node, in: path, required: true, schema: {type: string}}
    eval: {name: eval, in: path, required: true, schema: {type: string}}
    alloc: {name: alloc, in: path, required: true, schema: {type: string}}
    namespace: {name: namespace, in: query, description: 'In a list, "*" is all', schema: {type: string, default: default}}
    tacit_diagnostics: {name: tacit_diagnostics, in: query, description: Give the 400 for a refused job as JSON with Error and Diagnostics, schema: {type: boolean}}
    verbose: {name: verbose, in: query, description: Give every node's verdict, schema: {type: boolean}}
    var: {name: var, in: query, description: "For a jobspec body: name=value", schema: {type: array, items: {type: string}}}
    variables: {name: variables, in: query, description: "For a jobspec body: the text of a variable file", schema: {type: string}}
    default_namespace: {name: default_namespace, in: query, description: "For a jobspec body: the namespace of a job that names none", schema: {type: string}}
    workspace: {name: workspace, in: query, description: "For a jobspec body: the value of workspace.name", schema: {type: string}}
    check_index: {name: check_index, in: query, description: "For a jobspec body: the JobModifyIndex that the job must have, or 0 for none", schema: {type: integer}}
    prefix: {name: prefix, in: query, description: The start of the ids, schema: {type: string}}
    filter: {name: filter, in: query, description: A Nomad filter expression, schema: {type: string}}
    per_page: {name: per_page, in: query, schema: {type: integer}}
    next_token: {name: next_token, in: query, description: The X-Nomad-NextToken of the page before, schema: {type: string}}
    index: {name: index, in: query, description: Wait until X-Nomad-Index would be above this. Any read of records takes it., schema: {type: integer}}
    wait: {name: wait, in: query, description: How long at most, schema: {type: string, default: 5m}}

  requestBodies:
    Job:
      required: true
      content:
        application/hcl: {schema: {type: string}}
        application/json:
          schema:
            type: object
            required: [Job]
            properties:
              Job: {type: object}
              Submission: {$ref: "#/components/schemas/Submission"}
              EnforceIndex: {type: boolean}
              JobModifyIndex: {type: integer}
              PolicyOverride: {type: boolean}
              PreserveCounts: {type: boolean}
              PreserveResources: {type: boolean}
              Diff: {type: boolean}

  responses:
    Error: {description: What is wrong and what to do, content: {text/plain: {schema: {type: string}}}}
    Object: {description: Nomad's reply, content: {application/json: {schema: {type: object}}}}
    Objects: {description: Nomad's reply, content: {application/json: {schema: {type: array, items: {type: object}}}}}
    Stubs: {description: Nomad's list, content: {application/json: {schema: {type: array, items: {type: object, required: [ID], properties: {ID: {type: string}}}}}}}
    Job: {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
    Node: {description: The node, content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
    Evaluated: {description: The evaluation that was made, content: {application/json: {schema: {type: object, required: [EvalID], properties: {EvalID: {type: string}}}}}}
    Lease: {description: The lease, content: {application/json: {schema: {type: object, required: [TTL], properties: {TTL: {type: integer, description: In nanoseconds}}}}}}
    Registered:
      description: The job is stored
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Findings"
              - {type: object, required: [EvalID, JobModifyIndex], properties: {EvalID: {type: string}, JobModifyIndex: {type: integer}}}

  schemas:
    Strings: {type: array, nullable: true, items: {type: string}}
    Labels: {type: object, nullable: true, additionalProperties: {type: string}}
    Job:
      type: object
      description: Nomad's job. A constraint that has a label has it in Name.
      required: [ID, TaskGroups]
      not: {required: [ImplicitConstraints]}
      properties: {ID: {type: string}, TaskGroups: {type: array, items: {type: object}}}
    Submission:
      type: object
      required: [Source, Format]
      properties: {Source: {type: string}, Format: {type: string}, Variables: {type: string}, VariableFlags: {$ref: "#/components/schemas/Labels"}}
    Node:
      type: object
      description: Nomad's node. Its labels are its Meta.
      properties: {ID: {type: string}, Name: {type: string}, Attributes: {$ref: "#/components/schemas/Labels"}, Meta: {$ref: "#/components/schemas/Labels"}}
    NodeLoad:
      type: object
      properties: {Inputs: {$ref: "#/components/schemas/Strings"}, Containers: {type: integer}, Volumes: {type: integer}}
    Report:
      allOf:
        - $ref: "#/components/schemas/Findings"
        - type: object
          required: [Error, ValidationErrors, Diagnostics, Feasibility]
          properties:
            Error: {type: string, description: Empty if the job is valid}
            ValidationErrors: {$ref: "#/components/schemas/Strings"}
            Diagnostics: {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
    Findings:
      type: object
      required: [Warnings, ImplicitConstraints]
      properties:
        Warnings: {type: string}
        ImplicitConstraints: {$ref: "#/components/schemas/Constraints"}
        Feasibility: {type: array, items: {$ref: "#/components/schemas/Feasibility"}}
    Diagnostic:
      type: object
      additionalProperties: false
      required: [Severity, Code, Rule, Summary, Detail, Path]
      properties:
        Severity: {type: string, enum: [error, warning]}
        Code: {type: string, example: template-syntax, description: A stable name for the kind of finding}
        Waived: {type: string, description: Why an error is only a warning this time}
        Span:
          type: object
          description: The part of the text at Path that is meant
          properties: {Line: {type: integer}, Text: {type: string}}
        Fix:
          type: object
          description: A remedy that is certain. New takes the place of Old, in the setting's value or, with Rename, its name.
          properties: {Title: {type: string}, Rename: {type: boolean}, Old: {type: string}, New: {type: string}, Value: {type: string, enum: [listed, negated]}}
        Rule: {type: string}
        Summary: {type: string}
        Detail: {type: string}
        Path: {type: string, example: "TaskGroups[0].Tasks[0].Config.work_dir"}
        Range:
          type: object
          additionalProperties: false
          properties: {File: {type: string}, Line: {type: integer}, Column: {type: integer}, EndLine: {type: integer}, EndColumn: {type: integer}, Source: {type: string}}
    Constraints: {type: array, items: {$ref: "#/components/schemas/Constraint"}}
    Constraint:
      type: object
      required: [Name, Group, Task, LTarget, Operand, RTarget, Reason]
      properties:
        Name: {type: string, example: nomad-raw-exec-work-dir}
        Group: {type: string}
        Task: {type: string}
        LTarget: {type: string}
        Operand: {type: string}
        RTarget: {type: string}
        Reason: {type: string}
        Fingerprint: {type: string, description: What stands for the capability on a node that does not advertise it}
        Native: {type: boolean, description: A Nomad server adds this one itself}
    Feasibility:
      type: object
      additionalProperties: false
      required: [Group, Nodes, Feasible, Filtered]
      properties:
        Group: {type: string}
        Nodes: {type: integer}
        Feasible: {type: integer}
        Filtered: {type: object, description: The nodes that fail each check, additionalProperties: {type: integer}}
        NotChecked: {$ref: "#/components/schemas/Strings"}
        Conflict: {type: string, description: Why the eligible nodes could not hold the group even if idle}
        Shortfall:
          type: object
          description: The figures behind Conflict, unless it is about a parallel cluster
          additionalProperties: false
          required: [Limit, Count, Fit]
          properties:
            Limit: {type: string, description: What runs out}
            Count: {type: integer, description: The allocations that must run at once}
            Fit: {type: integer, description: How many of them can}
            Wanted: {type: integer, description: "What one needs of Limit, in MHz, MB or cores, if no node has that much"}
            Largest: {type: integer, description: The most that a node has}
            Mixed: {type: boolean, description: "Some nodes have more, but lack something else"}
            Groups: {$ref: "#/components/schemas/Strings"}
        Verdicts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [Node, Feasible]
            properties:
              Node: {type: string}
              NodeID: {type: string}
              Feasible: {type: boolean}
              Failed: {type: array, nullable: true, items: {type: object, required: [Name, Want, Have], properties: {Name: {type: string}, Want: {type: string}, Have: {type: string}}}}
    Decision:
      type: object
      required: [Group, Nodes, Feasible]
      properties:
        Group: {type: string}
        Nodes: {type: integer}
        Feasible: {type: integer}
        Checks:
          type: array
          nullable: true
          items:
            allOf:
              - $ref: "#/components/schemas/Constraint"
              - {type: object, required: [Excluded], properties: {Excluded: {type: integer}, Have: {type: string}, Standing: {type: boolean}}}
        Steps: {type: array, items: {type: object, properties: {Name: {type: string}, Score: {type: number}, Remaining: {type: integer}}}}
        Wait:
          type: object
          required: [Cause, Detail]
          properties:
            Cause: {type: string, example: no room}
            Detail: {type: string}
            ChecksOf: {type: string, description: The group whose Checks that exclude a node are listed in Detail.}
    Evaluation:
      type: object
      required: [ID, Status, ImplicitConstraints]
      properties:
        ID: {type: string}
        Status: {type: string}
        ImplicitConstraints: {$ref: "#/components/schemas/Constraints"}
        Decisions: {type: array, items: {$ref: "#/components/schemas/Decision"}}
    Allocation:
      type: object
      required: [ID, NodeID, Job, ImplicitConstraints]
      properties:
        ID: {type: string}
        NodeID: {type: string}
        Job: {$ref: "#/components/schemas/Job"}
        ImplicitConstraints: {$ref: "#/components/schemas/Constraints"}
        Decision: {$ref: "#/components/schemas/Decision"}
    Pools:
      type: object
      required: [Providers, Pools]
      properties:
        Balancer: {type: string}
        Providers:
          type: array
          nullable: true
          items: {type: object, required: [Name, Cap, Runners], properties: {Name: {type: string}, Cap: {type: integer, nullable: true}, Runners: {type: integer}, Error: {type: string}}}
        Pools:
          type: array
          nullable: true
          items:
            type: object
            required: [Name, Provider, Demand, Target, Running, Borrowed, Reason]
            properties:
              Name: {type: string}
              Provider: {type: string}
              Owner: {type: string}
              Labels: {$ref: "#/components/schemas/Labels"}
              Priority: {type: integer}
              Min: {type: integer}
              Max: {type: integer}
              Demand: {type: integer}
              Target: {type: integer}
              Running: {type: integer}
              Busy: {type: integer}
              Starting: {type: integer}
              Stopping: {type: integer}
              Borrowed: {type: integer}
              Reason: {type: string, description: Why the pool's work waits}
              Runners: {type: array, nullable: true, items: {type: object, properties: {ID: {type: string}, Name: {type: string}, State: {type: string}, Created: {type: string, format: date-time}}}}
