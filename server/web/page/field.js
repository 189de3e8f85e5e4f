// A job's field, with the choice of field, slice and snapshot.

import {call} from './api.js';
import {html, update} from './dom.js';
import {count, number} from './format.js';
import {isFinished} from './job_list.js';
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

export class FieldPanel {
  /** What the reader has chosen. The server picks the rest. */
  #choice = {};
  /** What the preview was fetched for. */
  #fetched;
  preview;

  constructor(id, hurry) {
    const choose = change => {
      this.#choice = {...this.#choice, ...change};
      hurry();
    };
    this.id = id;
    this.tabs = html('div.row', {});
    this.tabs.onclick = ({target}) => target.value && choose({field: target.value, slice: undefined});
    this.moment = html('span.faint', {});
    this.drawing = html('figure', {});
    this.colours = html('div.colours', {});
    [this.quantity, this.least, this.greatest] = ['strong', 'span', 'span'].map(tag => html(tag, {}));
    this.scale = html('div.scale', {}, this.quantity, this.least, this.colours, this.greatest);
    this.slices = new Slider('slice', slice => choose({slice}));
    this.snapshots =
        new Slider('snapshot', (snapshot, isLatest) => choose({snapshot: isLatest ? undefined : snapshot}));
    this.element = html(
        'section.card.field', {}, html('div.row.apart', {}, this.tabs, this.moment), this.drawing, this.scale,
        this.slices.element, this.snapshots.element);
  }

  /** Fetches only what can have changed. */
  async refresh(job) {
    const choice = this.#choice;
    const isLive = job.state === 'RUNNING' && choice.snapshot === undefined;
    const wanted = JSON.stringify([choice, job.state, job.attempts]);
    const isSame = wanted === this.#fetched;
    if (isLive || !isSame) {
      const preview =
          await call('GetPreview', {id: this.id, ...choice, known_step: isSame ? this.preview.step : undefined});
      const isDrawn = preview.step !== undefined;
      // Until its worker has drawn the new choice, a running job's last picture stays.
      if (isDrawn || !isLive || this.preview?.step === undefined) {
        if (!isFinished(job) && preview.series.length === 0) preview.series = this.preview?.series ?? [];
        [this.preview, this.#fetched] = [preview, wanted];
        this.#draw(job.problem.time !== undefined);
      } else if (!isSame && preview.note) {
        this.moment.textContent = preview.note;
      }
    }
    this.#showChoice(job);
  }

  #draw(hasTime) {
    const {picture, graph, note, step, time, view} = this.preview;
    this.moment.textContent =
        step === undefined ? '' : `${hasTime ? `t = ${number(time, 6)} · step` : 'iteration'} ${count(step)}`;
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

  #showChoice(job) {
    const {fields, slices, view} = this.preview;
    const {field = view.field, slice = view.slice, snapshot} = this.#choice;
    update(this.tabs, fields.map(name => html('button', {value: name, 'aria-pressed': name === field}, name)));
    this.slices.show(slice, slices - 1, `Slice at z index ${slice}`);
    const latest = job.state === 'RUNNING' ? 'Live' : 'Latest';
    this.snapshots.show(
        snapshot ?? job.snapshot_count, job.snapshot_count,
        snapshot === undefined ? latest : `Snapshot ${snapshot + 1} of ${job.snapshot_count}`);
  }
}
