// Views describe elements with h(), and patch() changes only what differs from the last
// description. So focus, scrolling and half-typed text survive every redraw.

const drawn = new WeakMap();

/** `tag` may carry classes, as in "p.hint". Strings are always text, and never markup. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || null }, children: children.flat(Infinity) };
}

export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = child?.name ? element(old, child) : text(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

/** What is left out stays as empty text, so that its neighbours keep their places. */
function text(old, value) {
  const data = value === false ? "" : String(value ?? "");
  if (old?.nodeType !== Node.TEXT_NODE) return document.createTextNode(data);
  if (old.data !== data) old.data = data;
  return old;
}

/** With null for `children`, those that the element has are left as they are. */
function element(old, { name, props, children }) {
  const same = old?.localName === name && drawn.get(old)?.id === props.id;
  const node = same ? old : document.createElement(name);
  const before = drawn.get(node) ?? {};
  drawn.set(node, props);
  if (children && !("markup" in props)) patch(node, children);
  for (const key of Object.keys({ ...before, ...props })) {
    const value = props[key];
    // The user changes these in the element itself, so the last description proves nothing.
    const live = key === "checked" || (key === "value" && name === "select");
    const isProperty = live || key.startsWith("on") || (key === "value" && name === "input");
    if (value === before[key] && !live) continue;
    if (key === "markup") value?.(node);
    else if (isProperty) node[key] = value;
    else if (value === false || value == null) node.removeAttribute(key);
    else node.setAttribute(key, value === true && !key.startsWith("aria-") ? "" : value);
  }
  return node;
}
