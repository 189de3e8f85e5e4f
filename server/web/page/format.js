// Values as people read them. JSON has 64-bit integers, NaN and infinity as strings.

export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (!Number.isFinite(size)) return String(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7))
    return Number(value).toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  return size >= 10 ** digits ? count(Math.round(value)) : String(Number(Number(value).toPrecision(digits)));
}

export function count(value) {
  return Number(value).toLocaleString('en-US');
}

function scaled(value, base, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(value) / Math.log(base))));
  return `${number(value / base ** power, 3)} ${units[power]}`.trim();
}

export function magnitude(value) {
  return scaled(value, 1000, ['', 'k', 'M', 'G', 'T']);
}

export function size(bytes) {
  return scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
}

export function duration(seconds) {
  if (seconds < 60) return scaled(seconds * 1e6, 1000, ['µs', 'ms', 's']);
  const [whole, large, small] =
      seconds < 3600 ? [Math.floor(seconds), 'min', 's'] : [Math.floor(seconds / 60), 'h', 'min'];
  return `${count(Math.floor(whole / 60))} ${large} ${String(whole % 60).padStart(2, '0')} ${small}`;
}

export function percent(fraction) {
  return `${Math.floor(100 * fraction)}%`;
}

/** In the reader's time zone. Today's has no date. */
export function moment(timestamp) {
  const then = new Date(timestamp);
  const dateStyle = then.toDateString() === new Date().toDateString() ? undefined : 'medium';
  return then.toLocaleString(undefined, {dateStyle, timeStyle: 'short'});
}

/** From one of the server's messages, which may start with a field's name. */
export function sentence(message) {
  return message.replace(/^[a-z](?=[a-z]* )/, letter => letter.toUpperCase()).replace(/\.?$/, '.');
}
