-- Which package each process belongs to. It is for the library's own use.

-- Packages may share a uid, and an isolated process has none of theirs: then the name decides.
CREATE PERFETTO TABLE _process_package AS
SELECT upid, package_name, version_code, debuggable, min(distance) AS distance
FROM (
  SELECT
    p.upid, k.package_name, k.version_code, k.debuggable,
    length(p.name) - length(k.package_name) AS distance
  FROM process AS p
  JOIN package_list AS k ON k.uid = p.android_appid
  WHERE instr(p.name, k.package_name) = 1
    OR k.uid IN (SELECT uid FROM package_list GROUP BY uid HAVING count(*) = 1)
  UNION ALL
  SELECT p.upid, k.package_name, k.version_code, k.debuggable, 0
  FROM process AS p
  JOIN package_list AS k ON k.package_name = str_split(p.name, ':', 0)
  WHERE p.android_appid BETWEEN 90000 AND 99999
)
GROUP BY upid;
