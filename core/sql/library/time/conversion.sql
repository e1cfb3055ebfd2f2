-- Converts between nanoseconds, in which tables hold time, and other units.

-- A number of nanoseconds as a time of the trace.
CREATE PERFETTO FUNCTION time_from_ns(
  -- A whole number of nanoseconds.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount;

-- A time of the trace in nanoseconds.
CREATE PERFETTO FUNCTION time_to_ns(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole nanoseconds.
RETURNS LONG AS SELECT $nanos;

-- A number of microseconds as a time of the trace.
CREATE PERFETTO FUNCTION time_from_us(
  -- A whole number of microseconds.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 1000;

-- A time of the trace in microseconds, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_us(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole microseconds.
RETURNS LONG AS SELECT $nanos / 1000;

-- A number of milliseconds as a time of the trace.
CREATE PERFETTO FUNCTION time_from_ms(
  -- A whole number of milliseconds.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 1_000_000;

-- A time of the trace in milliseconds, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_ms(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole milliseconds.
RETURNS LONG AS SELECT $nanos / 1_000_000;

-- A number of seconds as a time of the trace.
CREATE PERFETTO FUNCTION time_from_s(
  -- A whole number of seconds.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 1_000_000_000;

-- A time of the trace in seconds, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_s(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole seconds.
RETURNS LONG AS SELECT $nanos / 1_000_000_000;

-- A number of minutes as a time of the trace.
CREATE PERFETTO FUNCTION time_from_min(
  -- A whole number of minutes.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 60_000_000_000;

-- A time of the trace in minutes, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_min(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole minutes.
RETURNS LONG AS SELECT $nanos / 60_000_000_000;

-- A number of hours as a time of the trace.
CREATE PERFETTO FUNCTION time_from_hours(
  -- A whole number of hours.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 3_600_000_000_000;

-- A time of the trace in hours, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_hours(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole hours.
RETURNS LONG AS SELECT $nanos / 3_600_000_000_000;

-- A number of days as a time of the trace.
CREATE PERFETTO FUNCTION time_from_days(
  -- A whole number of days.
  amount LONG
)
-- Nanoseconds.
RETURNS TIMESTAMP AS SELECT $amount * 86_400_000_000_000;

-- A time of the trace in days, truncated towards zero.
CREATE PERFETTO FUNCTION time_to_days(
  -- Nanoseconds.
  nanos TIMESTAMP
)
-- Whole days.
RETURNS LONG AS SELECT $nanos / 86_400_000_000_000;
