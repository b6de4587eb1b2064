// The shapes of the server's JSON, as far as the studio reads them. docs/openapi.json has them in full.

/** @typedef {Record<string, any>} Fields A request, a plan or a result. A seed is a string: see client.js. */

/** @typedef {{message: string, param?: string | null, code?: string}} Failure */

/** @typedef {{engine: string, version: string, device: string, reason: string, quality_warning?: string}} Route */

/**
 * @typedef {object} Progress
 * @property {string} phase
 * @property {number} step
 * @property {number} steps
 * @property {number | null} fraction
 * @property {number | null} eta_seconds
 * @property {string} detail
 * @property {number} part
 * @property {number} parts
 * @property {string | null} preview
 */

/**
 * @typedef {object} Job
 * @property {string} id Ids sort in the order of arrival.
 * @property {string} kind
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} status
 * @property {Fields | null} request Its text is cut short, except in GET /v1/jobs/{id}.
 * @property {Route | null} route
 * @property {number | null} position
 * @property {Progress | null} progress
 * @property {boolean} cancelling
 * @property {string[]} notes
 * @property {string[]} warnings
 * @property {Fields | null} result
 * @property {{url: string, bytes: number} | null} content
 * @property {Failure | null} error
 * @property {number} created_at
 * @property {number | null} started_at
 * @property {number | null} finished_at
 */

/**
 * @typedef {object} Line
 * @property {number} index
 * @property {"waiting" | "making" | "made" | "passed" | "flagged"} status One that is `made` was not checked.
 * @property {string} text
 * @property {string | null} speaker
 * @property {string | null} heard
 * @property {string | null} problem
 * @property {number} takes
 * @property {boolean} edited
 * @property {number | null} start In the whole, once that is joined.
 * @property {number | null} end
 * @property {string | null} audio
 */

/**
 * @typedef {object} Lines
 * @property {Line[]} data
 * @property {number} total Of those with the status that was asked for.
 * @property {string | null} title
 * @property {Record<Line["status"], number>} counts
 * @property {{title: string, first_line: number}[]} chapters
 */

/** @typedef {{request: Fields, route: Route, notes: string[], plan: Fields | null}} DryRun */

/**
 * @template T
 * @typedef {{data: T[], last_id: string | null, has_more: boolean}} Page
 */

/**
 * @typedef {object} Model
 * @property {string} id
 * @property {"speech" | "video" | "image" | "control"} kind
 * @property {string} variant
 * @property {string} description
 * @property {string | null} backend
 * @property {boolean} on_disk
 * @property {number} disk_bytes
 * @property {number | null} download_bytes
 * @property {number | null} memory_bytes
 * @property {"cold" | "warming" | "warm"} state
 * @property {boolean} runnable
 * @property {string | null} device
 * @property {string | null} reason
 * @property {boolean} guided
 * @property {string | null} quality_warning
 * @property {{name: string, url: string, note: string} | null} license
 */

/** @typedef {{id: string, category: string, model: string, created: number}} Voice */

/** @typedef {{id: string, filename: string, bytes: number, created_at: number}} Upload */

/**
 * @typedef {object} Media
 * @property {number | null} width
 * @property {number | null} height
 * @property {number | null} fps
 * @property {number} duration
 * @property {boolean} sound
 * @property {number[]} waveform
 */

/**
 * @typedef {object} Runtime
 * @property {{capability: string, model: string, on_disk: boolean, route: Route | null, reason: string}[]} capabilities
 * @property {{apple_silicon: boolean, memory_bytes: number, free_disk_bytes: number | null}} hardware
 * @property {{component: string, version: string}[]} provenance
 */

/**
 * @typedef {object} Lease
 * @property {string} file
 * @property {"idle" | "waiting" | "held"} status
 * @property {number} waited_seconds
 * @property {number} waiters
 * @property {{product: string | null, pid: number | null, workload: string | null} | null} owner
 */

/**
 * @typedef {object} Run
 * @property {string} kind
 * @property {string} status
 * @property {number} updated_at
 * @property {Record<string, string | null>} identity
 * @property {Record<string, number | null>} memory
 */

/**
 * @typedef {object} Worker
 * @property {number} pid
 * @property {string | null} model
 * @property {string} engine
 * @property {string} device
 * @property {string} state
 * @property {number} resident_bytes
 * @property {number} engine_active_bytes
 */

/**
 * @typedef {object} Telemetry
 * @property {number} sampled_at
 * @property {{process_tree_bytes: number, system_total_bytes: number, system_available_bytes: number}} memory
 * @property {Worker[]} workers
 * @property {Lease[]} leases
 * @property {Run | null} last
 */

export {};
