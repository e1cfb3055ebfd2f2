// The selected event: its fields, args, flows and stack.
import { useEffect } from "preact/hooks";

import { formatDuration } from "../app/format";
import { view } from "../app/state";
import { asIs, text } from "../rpc/session";
import { Await, Empty, useAsync } from "../widgets/async";
import { Drawer } from "./drawer";
import { type Context, describe, type Field, type FlowEnd, flowsOf } from "./events";
import type { Scene } from "./scene";
import { type EventId, isToBeRevealed, showEvent } from "./state";
import { focus } from "./viewport";

const MOST_ARGS = 1000;

const ARGS = `SELECT key, display_value AS value FROM args WHERE arg_set_id = ? LIMIT ${MOST_ARGS + 1}`;
const STACK = `
  SELECT coalesce(nullif(f.name, ''), printf('0x%x', f.rel_pc)) AS name, m.name AS file
  FROM experimental_annotated_callstack(?) c
  JOIN stack_profile_frame f ON f.id = c.frame_id
  LEFT JOIN stack_profile_mapping m ON m.id = f.mapping
  ORDER BY c.depth DESC`;

async function loadDetails(context: Context, event: EventId) {
  const { session } = context.trace;
  const { signal } = context;
  const found = await describe(context, event);
  if (!found) return null;
  const { argSetId = null, callsiteId = null } = found;
  const [args, stack, arrows] = await Promise.all([
    argSetId === null
      ? []
      : session.query(ARGS, { key: text, value: asIs }, { params: [argSetId], signal }),
    callsiteId === null
      ? []
      : session.query(STACK, { name: text, file: text }, { params: [callsiteId], signal }),
    event.kind === "slice" ? flowsOf(context, event.id) : [],
  ]);
  return { ...found, args, stack, arrows };
}

function Fields({ title, fields }: { title?: string; fields: Field[] }) {
  if (fields.length === 0) return null;
  return (
    <div>
      {title && <h3>{title}</h3>}
      <dl>
        {fields.map(([label, value, link]) => (
          <div>
            <dt>{label}</dt>
            <dd>
              {link ? (
                <button class="link" title={value || ""} onClick={() => showEvent(link)}>
                  <span>{value}</span>
                </button>
              ) : (
                value
              )}
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function flowFields(id: number, arrows: { from: FlowEnd; to: FlowEnd }[]): Field[] {
  return arrows.flatMap(({ from, to }): Field[] => {
    if (from.id !== id && to.id !== id) return [];
    const gap = to.start - from.start;
    const other = to.id === id ? from : to;
    const when = `${formatDuration(gap < 0n ? -gap : gap)} ${(to.id === id) !== gap < 0n ? "before" : "after"}`;
    return [
      [`${to.id === id ? "From" : "To"}, ${when}`, other.name, { kind: "slice", id: other.id }],
    ];
  });
}

export function Details({ scene, event }: { scene: Scene; event: EventId }) {
  const details = useAsync(
    (signal) => loadDetails({ ...scene, signal }, event),
    [scene, event.kind, event.id],
  );
  const found = details.value;
  useEffect(() => {
    scene.highlight.value = found ?? null;
    return () => void (scene.highlight.value = null);
  }, [scene, found]);

  const isDue = isToBeRevealed.value;
  useEffect(() => {
    if (found?.event.id !== event.id || found.event.kind !== event.kind) return;
    if (isDue) scene.reveal(found.place);
    else if (!scene.hasBeenUsed) scene.revealTrack(found.place.track, found.place.lane);
    isToBeRevealed.value = false;
    scene.hasBeenUsed = true;
  }, [scene, isDue, found]);

  const bar = (
    <>
      <span class="muted">{found?.sort}</span>
      <h2 class="clipped" title={found?.title}>
        {found?.title}
      </h2>
      <span class="spacer" />
      {event.kind === "log" && <button onClick={() => (view.value = "logs")}>Show in logs</button>}
      {found && (
        <button
          onClick={() => {
            focus(scene.trace, found.place);
            scene.revealTrack(found.place.track, found.place.lane);
          }}
        >
          Zoom to it
        </button>
      )}
    </>
  );
  return (
    <Drawer label="Details" height={scene.drawerHeight} bar={bar}>
      <Await on={details}>
        {(shown) => {
          if (!shown) return <Empty title={`The trace has no such ${event.kind}`} />;
          const fields: Field[] = [
            ["Name", shown.event.kind === "slice" && shown.title.length > 80 && shown.title],
            ...shown.fields,
            ["In SQL", `id ${shown.event.id}, ts ${shown.place.start}`],
          ];
          const args = shown.args.map(({ key, value }, i): Field =>
            i < MOST_ARGS
              ? [key, String(value ?? "null")]
              : ["…", "The rest are in the table args."],
          );
          return (
            <div class="timeline-details">
              <Fields fields={fields.filter(([, value]) => value)} />
              <Fields title="Arguments" fields={args} />
              <Fields title="Flows" fields={flowFields(shown.event.id, shown.arrows)} />
              {shown.stack.length > 0 && (
                <div>
                  <h3>Stack, innermost first</h3>
                  {shown.stack.map(({ name, file }) => (
                    <div class="mono clipped" title={`${name} ${file}`}>
                      {name} <span class="muted">{file.split("/").at(-1)}</span>
                    </div>
                  ))}
                </div>
              )}
            </div>
          );
        }}
      </Await>
    </Drawer>
  );
}
