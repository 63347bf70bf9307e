-- For ClickHouse: what each host lost, the hottest functions over all hosts, and where they wait.
-- This makes the table and the views unless they are there, and prints the views:
--     clickhouse-client --multiquery <fleet-clickhouse.sql
-- Then, on each host, or wherever its binaries are:
--     fleet-rows.sh --clickhouse --host SERVER perf.data

-- Rows with the same sorting key are one row, loaded again. The server merges them in its own time,
-- so read perfsift_records, which does so at once.
CREATE TABLE IF NOT EXISTS perfsift_rows (
	host String, file String, run UInt64, type String, event String, wall_ns UInt64,
	cpu Int32, tid Int32, state String, period UInt64, count UInt64, nth UInt32,
	comm String, pid Int32, sym String, dso String, stack Array(String)
) ENGINE = ReplacingMergeTree()
PARTITION BY intDiv(wall_ns, 86400000000000)
ORDER BY (host, wall_ns, run, type, event, cpu, tid, state, period, count, nth);

CREATE VIEW IF NOT EXISTS perfsift_records AS
SELECT host, file, run, type, event, wall_ns, toDateTime(intDiv(wall_ns, 1000000000)) AS wall,
	cpu, tid, state, period, count, nth, comm, pid, sym, dso, stack
FROM perfsift_rows FINAL;

CREATE VIEW IF NOT EXISTS perfsift_loss AS
SELECT host,
	countIf(type = 'sample') AS kept,
	sumIf(count, type = 'filtered') AS filtered,
	sumIf(count, type = 'lost') AS lost
FROM perfsift_rows FINAL GROUP BY host;

CREATE VIEW IF NOT EXISTS perfsift_hottest AS
SELECT event, sym, count(*) AS samples, uniqExact(host) AS hosts, sum(period) AS total_period
FROM perfsift_rows FINAL WHERE type = 'sample' AND event NOT LIKE 'offcpu-%' GROUP BY event, sym;

-- offcpu-waker and offcpu-trigger repeat the periods of waits.
CREATE VIEW IF NOT EXISTS perfsift_waiting AS
SELECT state, sum(period) AS ns, uniqExact(host) AS hosts, arrayStringConcat(stack, ';') AS frames
FROM perfsift_rows FINAL WHERE type = 'sample' AND event = 'offcpu-time' GROUP BY state, frames;

SELECT * FROM perfsift_loss ORDER BY host;
SELECT * FROM perfsift_hottest ORDER BY samples DESC, event, sym LIMIT 20;
SELECT * FROM perfsift_waiting ORDER BY ns DESC, state, frames LIMIT 20;
