// The types that the modules' JSDoc comments name. Browsers never load this file.

// What the API sends, as ../api/openapi.yaml describes it.

type Status = "New" | "Queried" | "Started" | "Completed" | "Failed" | "Aborted";
type Outcome = "completed" | "failed" | "aborted" | "passed_on" | "returned" | "lost" | "reset";

interface Job {
  id: string;
  type: string | null;
  user_token: string | null;
  metadata: string | null;
  /** NotFound is for a job that was deleted while it was on show. */
  status: Status | "NotFound";
  percent: number;
  note: string | null;
  worker: string | null;
  attempts: number;
  error_id: number;
  error: string | null;
  must_abort: boolean;
  abort_reason: string | null;
  added_at: string;
  updated_at: string;
  started_at?: string;
  completed_at?: string;
  failed_at?: string;
  parent?: string;
  part?: number;
  parts?: { total: number; completed: number; failed: number };
  waiting?: { reason: string; message: string; label?: string; tone?: Tone; place?: number; until?: string };
}

interface JobPage {
  jobs: Job[];
  next?: string;
  as_of?: string;
}

type Change = Pick<Job, "id" | "status" | "percent">;

interface Run {
  number: number;
  attempt: number;
  worker: string;
  started_at?: string;
  ended_at?: string;
  outcome?: Outcome;
  error_id?: number;
  error?: string;
  cpu_time_ns: number;
  peak_memory: number;
  note?: string;
  report_bytes?: number;
}

interface Schedule {
  name: string;
  cron: string;
  time_zone: string;
  type: string;
  metadata?: string;
  user_token?: string;
  overlap: boolean;
  max_delay_ns: number;
  keep: number;
  paused: boolean;
  next_at: string;
  skipped: number;
  skipped_at?: string;
  latest?: Firing;
}

interface Firing {
  due_at?: string;
  report_bytes?: number;
  job: Job;
}

interface FiringPage {
  firings: Firing[];
  next?: string;
}

interface Queue {
  queue: string;
  type: string;
  paused: boolean;
  oldest_wait_ns: number;
  delayed: number;
  jobs: Record<string, number>;
}

interface Minute {
  start: string;
  runs: Record<string, Partial<Record<Outcome, number>>>;
}

interface WorkerState {
  name: string;
  label: string;
  tone: Tone;
  message?: string;
  rank: number;
}

/** The API's Worker, a name that browsers have taken. */
interface Daemon {
  id: string;
  name: string;
  pid: number;
  started_at: string;
  paused: boolean;
  stopping: boolean;
  state: WorkerState;
  cores: number;
  cpu: number;
  types: DaemonType[];
  jobs: { id: string; type: string; started_at: string }[];
}

interface DaemonType {
  name: string;
  running: number;
  slots: number;
  state: WorkerState;
  problem?: string;
  cores?: string;
  title?: string;
  description?: string;
  metadata?: string;
  settings?: Record<string, string | number | boolean>;
}

interface Fleet {
  workers: Daemon[];
  paused: string[];
}

// The dashboard's own.

/** The latest change of each job that has changed. If some were missed, any job may have. */
interface Changes {
  jobs: Map<string, Change>;
  missed: boolean;
}

type View = import("./static/core/dom.js").View;
type Child = View | string | number | false | null | undefined | Child[];
type Visit = import("./static/core/visit.js").Visit;

/** A page starts its reading, and returns the function that draws it. */
type Page = (visit: Visit) => () => Child;

/** A meaning that the styles give a colour. */
type Tone = "calm" | "busy" | "good" | "warn" | "bad";

interface Window {
  trustedTypes?: {
    createPolicy<Rules>(name: string, rules: Rules): Rules;
  };
}
