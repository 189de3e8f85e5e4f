// A job's field, with the choice of field, slice and snapshot.

import {call} from './api.js';
import {html, update} from './dom.js';
import {count, number, sentence} from './format.js';
import {plot} from './plot.js';

class Slider {
  constructor(name, onMove) {
    this.text = html('span', {});
    this.input = html('input', {type: 'range', name});
    this.element = html('label', {}, this.text, this.input);
    this.input.oninput = () => onMove(this.input.valueAsNumber, this.input.value === this.input.max);
  }

  show(value, last, text) {
    this.element.hidden = last < 1;
    this.input.max = last;
    this.input.value = value;
    this.text.textContent = text;
  }
}

/** A job's preview, which is fetched again only when it can have changed. */
class Feed {
  #fetched;
  /** An unfinished job's last drawing and series stay until there are newer ones, and so outlast a cancel. */
  preview = {fields: [], slices: 0, view: {}, series: []};

  async refresh(job, choice) {
    const isLive = job.state === 'RUNNING' && choice.snapshot === undefined;
    const wanted = JSON.stringify([choice, job.state, job.attempts]);
    const isSame = wanted === this.#fetched;
    if (isSame && !isLive) return;
    const old = this.preview;
    try {
      const fresh = await call('GetPreview', {id: job.id, ...choice, known_step: isSame ? old.step : undefined});
      const isOfOldView = fresh.view.field === old.view.field && fresh.view.slice === old.view.slice;
      const keepsOld = fresh.step === undefined && old.step !== undefined && (isLive || isOfOldView);
      this.preview = {...(keepsOld ? old : fresh), series: fresh.series.length > 0 ? fresh.series : old.series};
      if (isLive && fresh.step === undefined) return;
    } catch (error) {
      if (error.mayPass || error.reason === 'UNAUTHENTICATED') throw error;
      const {fields, slices, view, series} = old;
      this.preview = {fields, slices, view, series, note: sentence(error.message)};
    }
    this.#fetched = wanted;
  }
}

export class FieldPanel {
  /** What the reader has chosen, which the address keeps. The server picks the rest. */
  #choice;
  #latest = new Feed();
  #snapshot = new Feed();

  constructor(id, query, hurry) {
    this.#choice = Object.fromEntries([...query].filter(([name]) => ['field', 'slice', 'snapshot'].includes(name)));
    const choose = change => {
      const chosen = Object.entries({...this.#choice, ...change}).filter(([, value]) => value !== undefined);
      this.#choice = Object.fromEntries(chosen);
      history.replaceState(null, '', `#/jobs/${id}?${new URLSearchParams(chosen)}`);
      hurry();
    };
    this.tabs = html('div.row', {});
    this.tabs.onclick = ({target}) => target.value && choose({field: target.value, slice: undefined});
    this.moment = html('span.faint', {});
    this.drawing = html('figure', {});
    this.colours = html('div.colours', {});
    [this.quantity, this.least, this.greatest] = ['strong', 'span', 'span'].map(tag => html(tag, {}));
    this.scale = html('div.scale', {}, this.quantity, this.least, this.colours, this.greatest);
    this.slices = new Slider('slice', slice => choose({slice}));
    this.snapshots = new Slider('snapshot', (index, isLatest) => choose({snapshot: isLatest ? undefined : index}));
    this.element = html(
        'section.card.field', {}, html('div.row.apart', {}, this.tabs, this.moment), this.drawing, this.scale,
        this.slices.element, this.snapshots.element);
  }

  /** Returns the job's series. */
  async refresh(job) {
    const {snapshot, ...view} = this.#choice;
    if (snapshot === undefined || job.state === 'RUNNING') await this.#latest.refresh(job, view);
    if (snapshot !== undefined) await this.#snapshot.refresh(job, {snapshot, ...view});
    const {preview} = snapshot === undefined ? this.#latest : this.#snapshot;
    this.#draw(preview, job.problem.time !== undefined);
    this.#showChoice(preview, job);
    return preview.series.length > 0 ? preview.series : this.#latest.preview.series;
  }

  #draw({picture, graph, note, step, time, view}, hasTime) {
    const clock = hasTime ? `t = ${number(time, 6)} · step` : 'iteration';
    this.moment.textContent = step === undefined ? '' : `${clock} ${count(step)}`;
    update(
        this.drawing, picture && html('img', {src: `data:image/png;base64,${picture.png}`, alt: view.field}),
        graph && html('div.plot', {}, plot(graph, {width: 720, height: 440})), note && html('p.note.faint', {}, note));
    this.scale.hidden = !picture;
    if (!picture) return;
    this.quantity.textContent = picture.quantity;
    this.least.textContent = number(picture.least);
    this.greatest.textContent = number(picture.greatest);
    this.colours.style.background = `linear-gradient(to right, ${picture.colours})`;
  }

  #showChoice({fields, slices, view}, job) {
    const {field = view.field, slice = view.slice, snapshot} = this.#choice;
    update(this.tabs, fields.map(name => html('button', {value: name, 'aria-pressed': name === field}, name)));
    const canDraw = job.state === 'RUNNING' || job.snapshot_count > 0 || Object.keys(job.fields).length > 0;
    this.slices.show(slice, canDraw ? slices - 1 : 0, `Slice at z index ${slice}`);
    const latest = job.state === 'RUNNING' ? 'Live' : 'Latest';
    this.snapshots.show(
        snapshot ?? job.snapshot_count, job.snapshot_count,
        snapshot === undefined ? latest : `Snapshot ${Number(snapshot) + 1} of ${job.snapshot_count}`);
  }
}
