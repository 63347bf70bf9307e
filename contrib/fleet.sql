-- The hottest functions over many machines, beside how much each machine's profile lost.
-- On each machine, or wherever its binaries are:
--     perfsift script --json --show-lost-events --show-filtered-events >"$(hostname).jsonl"
-- Then, in the folder that holds them all:
--     duckdb <fleet.sql

CREATE TABLE records AS
SELECT parse_filename(filename, true) AS machine, * EXCLUDE (filename)
FROM read_json('*.jsonl', format = 'newline_delimited', filename = true, columns = {
	type: 'VARCHAR', event: 'VARCHAR', comm: 'VARCHAR', time: 'UBIGINT', period: 'UBIGINT',
	sym: 'VARCHAR', dso: 'VARCHAR', count: 'UBIGINT'
});

SELECT machine,
	count(*) FILTER (type = 'sample') AS kept,
	coalesce(sum(count) FILTER (type = 'filtered'), 0) AS filtered,
	coalesce(sum(count) FILTER (type = 'lost'), 0) AS lost
FROM records GROUP BY machine ORDER BY machine;

SELECT event, sym, count(*) AS samples, count(DISTINCT machine) AS machines
FROM records WHERE type = 'sample' GROUP BY event, sym ORDER BY samples DESC LIMIT 20;
