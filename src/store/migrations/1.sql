
CREATE TABLE projects (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  path TEXT NOT NULL UNIQUE,
  created_at TEXT NOT NULL
) STRICT;

-- No row of tasks, runs or plans is ever removed, so no id is used twice.
CREATE TABLE tasks (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  title TEXT NOT NULL,
  status TEXT NOT NULL,
  priority TEXT NOT NULL,
  labels TEXT NOT NULL, -- JSON
  blockers INTEGER NOT NULL DEFAULT 0, -- how many of its dependencies are open
  change INTEGER NOT NULL, -- rises, across all tasks, with each change to it, its notes or its runs
  created_at TEXT NOT NULL,
  updated_at TEXT NOT NULL,
  deleted_at TEXT,
  signal TEXT, -- JSON
  description TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_project ON tasks (project_id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_status ON tasks (project_id, status) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_priority ON tasks (project_id, priority) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_change ON tasks (change);

CREATE TABLE task_labels (
  label TEXT NOT NULL COLLATE NOCASE,
  project_id INTEGER NOT NULL,
  task_id INTEGER NOT NULL,
  PRIMARY KEY (label, project_id, task_id)
) STRICT, WITHOUT ROWID;

-- Totals for lists, so that none counts rows. The empty label stands for all tasks.
CREATE TABLE task_counts (
  project_id INTEGER NOT NULL,
  label TEXT NOT NULL COLLATE NOCASE,
  status TEXT NOT NULL,
  priority TEXT NOT NULL,
  blocked INTEGER NOT NULL,
  total INTEGER NOT NULL,
  PRIMARY KEY (project_id, label, status, priority, blocked)
) STRICT, WITHOUT ROWID;

CREATE VIRTUAL TABLE task_search USING fts5 (
  text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2', prefix = '1 2 3'
);
CREATE VIRTUAL TABLE task_words USING fts5vocab (task_search, instance);

CREATE TABLE dependencies (
  task_id INTEGER NOT NULL REFERENCES tasks,
  depends_on INTEGER NOT NULL REFERENCES tasks,
  PRIMARY KEY (task_id, depends_on)
) STRICT, WITHOUT ROWID;
CREATE INDEX dependents ON dependencies (depends_on);

CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  task_id INTEGER NOT NULL REFERENCES tasks,
  author TEXT NOT NULL,
  created_at TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX notes_by_task ON notes (task_id);

CREATE TABLE revisions (
  id INTEGER PRIMARY KEY,
  task_id INTEGER NOT NULL REFERENCES tasks,
  field TEXT NOT NULL,
  created_at TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX revisions_by_task ON revisions (task_id);

CREATE TABLE plans (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  branch TEXT NOT NULL,
  agent TEXT NOT NULL,
  autonomy TEXT NOT NULL,
  worker TEXT,
  budget TEXT NOT NULL, -- JSON
  status TEXT NOT NULL,
  error TEXT,
  created_at TEXT NOT NULL,
  ended_at TEXT
) STRICT;

CREATE TABLE steps (
  plan_id INTEGER NOT NULL REFERENCES plans,
  task_id INTEGER NOT NULL REFERENCES tasks,
  state TEXT NOT NULL,
  run_id INTEGER REFERENCES runs,
  error TEXT,
  PRIMARY KEY (plan_id, task_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_by_task ON steps (task_id);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  task_id INTEGER NOT NULL REFERENCES tasks,
  agent TEXT NOT NULL,
  autonomy TEXT NOT NULL,
  model TEXT,
  status TEXT NOT NULL,
  reason TEXT,
  branch TEXT NOT NULL,
  worktree TEXT NOT NULL,
  base_branch TEXT,
  base_commit TEXT NOT NULL,
  "commit" TEXT,
  changed_files INTEGER NOT NULL DEFAULT 0,
  insertions INTEGER NOT NULL DEFAULT 0,
  deletions INTEGER NOT NULL DEFAULT 0,
  usage TEXT NOT NULL, -- JSON
  worker TEXT,
  waiting_for TEXT,
  plan_id INTEGER REFERENCES plans,
  race_id INTEGER,
  merged_commit TEXT,
  conflict TEXT,
  supervisor TEXT,
  marker TEXT NOT NULL,
  stop_requested INTEGER NOT NULL DEFAULT 0,
  attempts INTEGER NOT NULL DEFAULT 0,
  created_at TEXT NOT NULL,
  started_at TEXT,
  ended_at TEXT,
  sessions TEXT NOT NULL, -- JSON
  "check" TEXT, -- JSON
  error TEXT,
  outcome TEXT, -- JSON
  message TEXT,
  result TEXT
) STRICT;
CREATE INDEX runs_by_task ON runs (task_id);
CREATE INDEX runs_by_plan ON runs (plan_id) WHERE plan_id IS NOT NULL;
CREATE INDEX supervised_runs ON runs (status) WHERE supervisor IS NOT NULL;
CREATE INDEX active_runs ON runs (task_id) WHERE status IN ('queued', 'running');

-- One row for each time that a trigger fired. The key is the delivery's id or the scheduled time.
CREATE TABLE firings (
  trigger TEXT NOT NULL,
  key TEXT NOT NULL,
  task_id INTEGER REFERENCES tasks,
  created_at TEXT NOT NULL,
  PRIMARY KEY (trigger, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX firings_by_time ON firings (trigger, created_at);

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN 
  INSERT INTO task_counts (project_id, label, status, priority, blocked, total)
  SELECT NEW.project_id, value, NEW.status, NEW.priority, NEW.blockers > 0, 1
  FROM json_each(json_insert(NEW.labels, '$[#]', '')) WHERE NEW.deleted_at IS NULL
  ON CONFLICT DO UPDATE SET total = total + excluded.total; 
  INSERT OR IGNORE INTO task_labels (label, project_id, task_id)
  SELECT value, NEW.project_id, NEW.id FROM json_each(NEW.labels); END;
CREATE TRIGGER task_recounted AFTER UPDATE OF status, priority, labels, blockers, deleted_at ON tasks BEGIN
  
  INSERT INTO task_counts (project_id, label, status, priority, blocked, total)
  SELECT OLD.project_id, value, OLD.status, OLD.priority, OLD.blockers > 0, -1
  FROM json_each(json_insert(OLD.labels, '$[#]', '')) WHERE OLD.deleted_at IS NULL
  ON CONFLICT DO UPDATE SET total = total + excluded.total; 
  INSERT INTO task_counts (project_id, label, status, priority, blocked, total)
  SELECT NEW.project_id, value, NEW.status, NEW.priority, NEW.blockers > 0, 1
  FROM json_each(json_insert(NEW.labels, '$[#]', '')) WHERE NEW.deleted_at IS NULL
  ON CONFLICT DO UPDATE SET total = total + excluded.total;
END;
CREATE TRIGGER task_relabelled AFTER UPDATE OF labels ON tasks BEGIN
  DELETE FROM task_labels
  WHERE label IN (SELECT value FROM json_each(OLD.labels)) AND project_id = OLD.project_id AND task_id = OLD.id;
  
  INSERT OR IGNORE INTO task_labels (label, project_id, task_id)
  SELECT value, NEW.project_id, NEW.id FROM json_each(NEW.labels);
END;
CREATE TRIGGER task_changed AFTER UPDATE OF updated_at, blockers ON tasks BEGIN 
  UPDATE tasks SET change = (SELECT max(change) + 1 FROM tasks) WHERE id = NEW.id; END;
CREATE TRIGGER task_opened_or_closed AFTER UPDATE OF status, deleted_at ON tasks
WHEN (OLD.status NOT IN ('done', 'cancelled') AND OLD.deleted_at IS NULL) <> (NEW.status NOT IN ('done', 'cancelled') AND NEW.deleted_at IS NULL) BEGIN
  UPDATE tasks SET blockers = blockers + (NEW.status NOT IN ('done', 'cancelled') AND NEW.deleted_at IS NULL) - (OLD.status NOT IN ('done', 'cancelled') AND OLD.deleted_at IS NULL)
  WHERE id IN (SELECT task_id FROM dependencies WHERE depends_on = NEW.id);
END;
CREATE TRIGGER dependency_added AFTER INSERT ON dependencies BEGIN
  UPDATE tasks SET blockers = blockers + (SELECT (d.status NOT IN ('done', 'cancelled') AND d.deleted_at IS NULL) FROM tasks d WHERE d.id = NEW.depends_on)
  WHERE id = NEW.task_id;
END;
CREATE TRIGGER dependency_removed AFTER DELETE ON dependencies BEGIN
  UPDATE tasks SET blockers = blockers - (SELECT (d.status NOT IN ('done', 'cancelled') AND d.deleted_at IS NULL) FROM tasks d WHERE d.id = OLD.depends_on)
  WHERE id = OLD.task_id;
END;
CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN 
  UPDATE tasks SET change = (SELECT max(change) + 1 FROM tasks) WHERE id = NEW.task_id; END;
CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN 
  UPDATE tasks SET change = (SELECT max(change) + 1 FROM tasks) WHERE id = NEW.task_id; END;
CREATE TRIGGER run_changed AFTER UPDATE ON runs BEGIN 
  UPDATE tasks SET change = (SELECT max(change) + 1 FROM tasks) WHERE id = NEW.task_id; END;
CREATE TRIGGER step_changed AFTER UPDATE ON steps BEGIN 
  UPDATE tasks SET change = (SELECT max(change) + 1 FROM tasks) WHERE id = NEW.task_id; END;
