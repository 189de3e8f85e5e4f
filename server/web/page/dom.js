// Builds the page from nodes. Nothing is ever parsed as HTML, so users' text stays text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter(child => child || child === 0);
}

/** `tag` may end with classes, as in "p.faint". Children are nodes, text or lists of them; false ones are left out. */
export function html(tag, attributes, ...children) {
  const [name, ...classes] = tag.split('.');
  return build(
      document.createElement(name), classes.length ? {class: classes.join(' '), ...attributes} : attributes, children);
}

export function svg(name, attributes, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
}

function patchChildren(parent, wanted) {
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(node);
    if (old.isEqualNode(node)) return;
    if (old.nodeName !== node.nodeName || !old.attributes) return old.replaceWith(node);
    for (const {name} of [...old.attributes].filter(({name}) => !node.hasAttribute(name))) old.removeAttribute(name);
    for (const {name, value} of node.attributes) old.setAttribute(name, value);
    patchChildren(old, [...node.childNodes]);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** Changes only what differs, so that a click or a selection outlasts an update. The children have no listeners. */
export function update(parent, ...children) {
  patchChildren(parent, [...html('div', {}, children).childNodes]);
}

export function card(title, ...children) {
  return html('section.card', {}, html('h2', {}, title), children);
}

export function bar(fraction) {
  return html('progress', {value: Number.isFinite(fraction) ? fraction : 0});
}

/** Each column is its title, a function that gives a row's cell, and any class. */
export function table(columns, rows) {
  const shown = columns.filter(Boolean);
  const cell = (tag, kind, content) => html(tag, kind ? {class: kind} : {}, content);
  return html(
      'table', {},
      shown.some(([title]) => title) &&
          html('thead', {}, html('tr', {}, shown.map(([title, , kind]) => cell('th', kind, title)))),
      html(
          'tbody', {},
          rows.map(row => html('tr', {}, shown.map(([, content, kind]) => cell('td', kind, content(row)))))));
}

/** From names to values, of which false ones are left out. */
export function figures(values) {
  return html(
      'dl.figures', {},
      Object.entries(values).map(
          ([name, value]) => value && html('div', {}, html('dt', {}, name), html('dd', {}, value))));
}
