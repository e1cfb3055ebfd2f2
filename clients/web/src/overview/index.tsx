import "./overview.css";

import type { ComponentChildren } from "preact";

import { counted, formatBytes, formatCount, formatDuration } from "../app/format";
import { showInTimeline } from "../app/state";
import type { ViewProps } from "../app/trace";
import { Await, Failure, useAsync } from "../widgets/async";
import { Bar } from "../widgets/grid";
import { readBusiest, readCounts, readInputs, readProblems, readUnnamed } from "./facts";

const MOST_INPUTS = 200;

const SEVERITIES: Record<string, { words: string; tone: string }> = {
  error: { words: "Not understood", tone: "error" },
  data_loss: { words: "Data lost", tone: "warning" },
  notice: { words: "Notice", tone: "muted" },
};

function Card(props: { title: string; isWide?: boolean; children: ComponentChildren }) {
  return (
    <section class={props.isWide ? "card wide" : "card"} aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.children}
    </section>
  );
}

function Figures({ trace }: ViewProps) {
  const counts = useAsync((signal) => readCounts(trace, signal), [trace]);
  const figure = (label: string, value: string) => (
    <div>
      <dt class="muted">{label}</dt>
      <dd aria-label={label}>{value}</dd>
    </div>
  );
  return (
    <dl class="figures">
      {trace.end > trace.start && figure("Duration", formatDuration(trace.end - trace.start))}
      <Await on={counts}>
        {(rows) => rows.map(({ label, count }) => figure(label, formatCount(count)))}
      </Await>
    </dl>
  );
}

function Inputs({ trace }: ViewProps) {
  const inputs = useAsync((signal) => readInputs(trace, signal), [trace]);
  return (
    <Card title="Inputs" isWide>
      <Await on={inputs}>
        {(rows) => (
          <table class="plain">
            {rows.slice(0, MOST_INPUTS).map((input) => (
              <tr>
                <td class="words">
                  {input.name || trace.name}
                  {input.problem && <div class="error">Skipped: {input.problem}</div>}
                  {input.assumption && <div class="muted">Assumed: {input.assumption}</div>}
                </td>
                <td class="number muted">{input.host}</td>
                <td class="number muted">{input.format}</td>
                <td class="number">{input.size ? formatBytes(input.size) : ""}</td>
              </tr>
            ))}
            {rows.length > MOST_INPUTS && (
              <caption>
                The table <code>trace_input</code> has all {formatCount(rows.length)}.
              </caption>
            )}
          </table>
        )}
      </Await>
    </Card>
  );
}

function Problems({ trace }: ViewProps) {
  const problems = useAsync((signal) => readProblems(trace, signal), [trace]);
  return (
    <Card title="Import problems" isWide>
      <Await on={problems}>
        {(rows) =>
          rows.length ? (
            <table class="plain">
              {rows.map(({ name, severity, description, count }) => (
                <tr>
                  <td class={`clipped ${SEVERITIES[severity]?.tone}`}>
                    {SEVERITIES[severity]?.words}
                  </td>
                  <td class="words">
                    {description} <code class="muted">{name}</code>
                  </td>
                  <td class="number">{formatCount(count)}</td>
                </tr>
              ))}
            </table>
          ) : (
            <p class="muted">None: no record was lost or skipped.</p>
          )
        }
      </Await>
    </Card>
  );
}

function Unnamed({ trace }: ViewProps) {
  const { value: binaries, error } = useAsync((signal) => readUnnamed(trace, signal), [trace]);
  if (error) return <Failure error={error} />;
  if (!binaries?.length) return null;
  return (
    <Card title="Code without names" isWide>
      <p class="muted">
        The daemon found no symbols for parts of these. Run it on the machine that made the
        recording, or give it <code>--sysroot</code>, <code>--appPath</code> or{" "}
        <code>--kallsyms</code>.
      </p>
      <table class="plain">
        {binaries.map(({ name, build_id, count }) => (
          <tr>
            <td class="words">{name}</td>
            <td class="number mono muted" title="Build id">
              {build_id}
            </td>
            <td class="number">{counted(count, "frame")}</td>
          </tr>
        ))}
      </table>
    </Card>
  );
}

function Busiest({ trace }: ViewProps) {
  const busiest = useAsync((signal) => readBusiest(trace, signal), [trace]);
  return (
    <Await on={busiest}>
      {({ label, isTime, threads, processes }) => {
        const amountCell = (amount: number, most = 0) => (
          <td class="number">
            <Bar share={amount / most}>{isTime ? formatDuration(amount) : formatCount(amount)}</Bar>
          </td>
        );
        return (
          <>
            {processes.length > 0 && (
              <Card title={threads.length ? "Busiest processes" : "Processes"}>
                <table class="plain ranking">
                  <tr>
                    <th>Process</th>
                    <th class="number">Threads</th>
                    {threads.length > 0 && <th class="number">{label}</th>}
                  </tr>
                  {processes.map(({ pid, name, amount, threads: count }) => (
                    <tr>
                      <td class="clipped" title={name}>
                        {name || "Process"} <span class="muted">{pid}</span>
                      </td>
                      <td class="number">{formatCount(count)}</td>
                      {threads.length > 0 && amountCell(amount, processes[0]?.amount)}
                    </tr>
                  ))}
                </table>
              </Card>
            )}
            {threads.length > 0 && (
              <Card title="Busiest threads">
                <table class="plain ranking">
                  <tr>
                    <th>Thread</th>
                    <th>Process</th>
                    <th class="number">{label}</th>
                  </tr>
                  {threads.map(({ utid, tid, name, process, amount }) => (
                    <tr>
                      <td class="clipped" title={name}>
                        <button class="link" onClick={() => showInTimeline({ utid })}>
                          {name || "Thread"}
                        </button>{" "}
                        <span class="muted">{tid}</span>
                      </td>
                      <td class="clipped muted" title={process}>
                        {process}
                      </td>
                      {amountCell(amount, threads[0]?.amount)}
                    </tr>
                  ))}
                </table>
              </Card>
            )}
          </>
        );
      }}
    </Await>
  );
}

export function Overview({ trace }: ViewProps) {
  return (
    <div class="overview">
      <div>
        <Figures trace={trace} />
        <Inputs trace={trace} />
        <Problems trace={trace} />
        <Unnamed trace={trace} />
        <Busiest trace={trace} />
      </div>
    </div>
  );
}
