// The names of functions, as the call tree gives them.

const RUST_HASH = /::h[0-9a-f]{16}$/;

/** Code that has no name is called after its file, in brackets. */
export const isUnnamed = (name: string): boolean => /^\[[^\]]*\]$/.test(name);

/** Without what is in brackets of any kind, but for Go's receivers, as in `http.(*conn).serve`. */
function withoutArguments(name: string): string {
  let depth = 0;
  let bare = "";
  for (const character of name.replace(/\.\(\*?(\w+)\)/g, ".$1")) {
    if ("<([{".includes(character)) depth++;
    else if (depth && ">)]}".includes(character)) depth--;
    else if (!depth) bare += character;
  }
  return bare.replace(/ const\b/g, "").replace(/^:+|[: ]+$/g, "");
}

/** Ever shorter labels for a frame: it loses its arguments, and then its outer scopes. */
export function labelsOf(name: string): string[] {
  const bare = withoutArguments(name.replace(RUST_HASH, ""));
  if (!bare) return [name];
  const parts = bare.split(/(?<=::|[./])(?=[A-Za-z_~])/);
  return [name, bare, parts.slice(-2).join(""), parts.at(-1) ?? bare];
}
