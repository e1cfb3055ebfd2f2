// The names of the groups and tracks in sight, with their controls.
import { Icon, IconButton } from "./icons";
import type { Placed, Row } from "./rows";
import type { Scene } from "./scene";
import { pinnedKeys, toggle, toggledKeys } from "./state";
import { titleOf, type Track } from "./tracks";

const KEPT_LETTERS = 10;

/** A long name loses its middle, since paths and packages differ at their ends. */
function Name({ name, note }: { name: string; note: string }) {
  const letters = [...name];
  const cut = letters.length > 2 * KEPT_LETTERS ? -KEPT_LETTERS : letters.length;
  return (
    <span class="timeline-name">
      <span class="clipped">{letters.slice(0, cut).join("")}</span>
      <span>{letters.slice(cut).join("")}</span>
      {note && <span class="muted clipped">{note}</span>}
    </span>
  );
}

function TrackLabel({ row, track }: { row: Row; track: Track }) {
  const isPinned = pinnedKeys.value.includes(track.key);
  const owner = row.isPinned && row.group.summary ? row.group.name : "";
  const { name, note, aspect } = track;
  return (
    <div class="timeline-track" title={titleOf(track)}>
      {row.isSequel ? (
        <span class="timeline-name timeline-aspect muted clipped">{aspect || "slices"}</span>
      ) : (
        <Name
          name={name}
          note={(track.counter || row.isPinned) && aspect ? `${note} ${aspect}` : note || owner}
        />
      )}
      {track.lanes > 1 && (
        <IconButton
          icon={row.isOpen ? "collapse" : "expand"}
          label={row.isOpen ? "Fold" : `Unfold ${track.lanes} lanes`}
          isPressed={!row.isOpen}
          onClick={() => toggle(toggledKeys, track.key)}
        />
      )}
      <IconButton
        icon="pin"
        label={isPinned ? "Unpin" : "Pin"}
        isPressed={isPinned}
        onClick={() => toggle(pinnedKeys, track.key)}
      />
    </div>
  );
}

function Label({ scene, placed: { row, y } }: { scene: Scene; placed: Placed }) {
  const { group, track } = row;
  return (
    <div
      class={`timeline-label${row.isContinued ? " continued" : ""}${row.isPinned ? " pinned" : ""}`}
      data-key={row.key}
      style={{ top: `${y}px`, height: `${row.height}px` }}
    >
      {row.isHeading || !track ? (
        <button
          class="timeline-heading"
          title={`${group.name} ${group.note}`.trim()}
          aria-expanded={row.isOpen}
          onClick={() => scene.toggleGroup(group)}
        >
          <Icon name="chevron" />
          <Name name={group.name} note={group.note} />
        </button>
      ) : (
        <TrackLabel row={row} track={track} />
      )}
    </div>
  );
}

export function Labels({ scene }: { scene: Scene }) {
  return (
    <>
      {scene.placed.value.map((placed) => (
        <Label key={`${placed.row.isPinned} ${placed.row.key}`} scene={scene} placed={placed} />
      ))}
    </>
  );
}
