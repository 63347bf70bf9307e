-- For DuckDB: what each host lost, the hottest functions over all hosts, and where they wait.
-- On each host, or wherever its binaries are:
--     fleet-rows.sh --into FOLDER perf.data
-- or, for one recording a host:
--     perfsift script --json --show-lost-events --show-filtered-events >"$(hostname).jsonl"
-- Then, in the folder that holds them all:
--     duckdb <fleet.sql

CREATE OR REPLACE TEMPORARY VIEW lines AS
SELECT coalesce(host, parse_filename(filename, true)) AS host, coalesce(file, filename) AS file, run,
	type, event, wall_ns, make_timestamp((wall_ns // 1000)::BIGINT) AS wall, time, cpu, tid,
	coalesce(state, '') AS state, coalesce(period, 0) AS period, coalesce(count, 1) AS count, nth,
	comm, pid, coalesce(sym, '[unknown]') AS sym, coalesce(dso, '[unknown]') AS dso,
	coalesce(stack, list_reverse([
		coalesce(frame.sym, '[' || trim(parse_filename(frame.dso), '[]') || ']', '[unknown]')
		FOR frame IN CASE WHEN len(callchain) > 0 THEN callchain ELSE [{sym: sym, dso: dso}] END
	])) AS stack
FROM read_json('*.jsonl', format = 'newline_delimited', filename = true, columns = {
	host: 'VARCHAR', file: 'VARCHAR', run: 'UBIGINT', type: 'VARCHAR', event: 'VARCHAR',
	wall_ns: 'UBIGINT', time: 'UBIGINT', cpu: 'INTEGER', tid: 'INTEGER', state: 'VARCHAR',
	period: 'UBIGINT', count: 'UBIGINT', nth: 'UINTEGER', comm: 'VARCHAR', pid: 'INTEGER',
	sym: 'VARCHAR', dso: 'VARCHAR', stack: 'VARCHAR[]', callchain: 'STRUCT(sym VARCHAR, dso VARCHAR)[]'
});

-- A row that several files hold counts once. The lines of perfsift script have no run, and all count.
CREATE OR REPLACE TABLE perfsift_records AS
SELECT * FROM lines
QUALIFY run IS NULL OR
	row_number() OVER (PARTITION BY host, wall_ns, run, type, event, cpu, tid, state, period, count, nth) = 1;

CREATE OR REPLACE VIEW perfsift_loss AS
SELECT host,
	count(*) FILTER (type = 'sample') AS kept,
	coalesce(sum(count) FILTER (type = 'filtered'), 0) AS filtered,
	coalesce(sum(count) FILTER (type = 'lost'), 0) AS lost
FROM perfsift_records GROUP BY host;

CREATE OR REPLACE VIEW perfsift_hottest AS
SELECT event, sym, count(*) AS samples, count(DISTINCT host) AS hosts, sum(period) AS total_period
FROM perfsift_records WHERE type = 'sample' AND event NOT LIKE 'offcpu-%' GROUP BY event, sym;

-- offcpu-waker and offcpu-trigger repeat the periods of waits.
CREATE OR REPLACE VIEW perfsift_waiting AS
SELECT state, sum(period) AS ns, count(DISTINCT host) AS hosts, coalesce(array_to_string(stack, ';'), '') AS frames
FROM perfsift_records WHERE type = 'sample' AND event = 'offcpu-time' GROUP BY state, frames;

SELECT * FROM perfsift_loss ORDER BY host;
SELECT * FROM perfsift_hottest ORDER BY samples DESC, event, sym LIMIT 20;
SELECT * FROM perfsift_waiting ORDER BY ns DESC, state, frames LIMIT 20;
