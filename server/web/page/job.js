// One job, or the jobs of a group.

import {call} from './api.js';
import {bar, card, figures, html, update} from './dom.js';
import {FieldPanel} from './field.js';
import {count, duration, magnitude, number, percent} from './format.js';
import {checkCard, metricsCard, profileCard} from './job_cards.js';
import {badgeOf, isFinished, jobLink, jobTable, pager, settingsOf} from './job_list.js';
import {seriesPlots} from './plot.js';

function isSimulation(job) {
  return !job.group && !job.grading;
}

function figuresOf(job) {
  const {group, progress, problem} = job;
  if (group) {
    const counts = {
      Jobs: group.size,
      Queued: group.queued,
      Running: group.running,
      Succeeded: group.succeeded,
      Mismatched: group.mismatched,
      Failed: group.failed,
      Cancelled: group.cancelled
    };
    return figures(Object.fromEntries(Object.entries(counts).map(([name, jobs]) => [name, jobs > 0 && count(jobs)])));
  }
  if (!isSimulation(job) || !progress) return false;
  return figures({
    Done: percent(progress.fraction_done),
    [problem.time ? 'Step' : 'Iteration']: count(progress.step),
    Time: problem.time && number(progress.time, 5),
    'Updates/s': progress.updates_per_second > 0 && magnitude(progress.updates_per_second),
    Left: job.state === 'RUNNING' && progress.seconds_left !== undefined && duration(Math.ceil(progress.seconds_left)),
    Took: job.timings?.total_seconds > 0 && duration(job.timings.total_seconds),
  });
}

function factsOf(job) {
  const facts = [
    html('code', {}, job.id),
    job.owner !== 'local' && job.owner,
    job.group_id && ['in ', jobLink(job.group_id, 'a group'), ' ', settingsOf(job)],
    job.grading?.contest && ['for ', html('a', {href: `#/contests/${job.grading.contest}`}, job.grading.contest)],
    job.device?.name,
    job.problem?.grid && `${job.problem.grid.cells.join(' × ')} cells`,
    isSimulation(job) && job.problem.precision.toLowerCase(),
    isSimulation(job) && job.attempts > 1 && `attempt ${job.attempts}`,
  ];
  return html('p.faint', {}, facts.filter(Boolean).map((fact, index) => [index > 0 && ' · ', fact]));
}

function heading(job) {
  return [
    html(
        'div.row.apart', {},
        html('div', {}, html('div.row', {}, html('h1', {}, job.name || job.id), badgeOf(job)), factsOf(job)),
        figuresOf(job)),
    !isFinished(job) && bar(job.progress?.fraction_done),
    job.waiting_reason && html('p.card.wary', {}, `Queued: ${job.waiting_reason}`),
    job.error && html('p.card.bad', {}, `${job.error.reason}: ${job.error.message}`),
    job.warnings.map(warning => html('p.card.wary', {}, `Warning: ${warning}`)),
  ];
}

function seriesCard({problem}, curves) {
  const output = problem.output ?? {};
  const hasOnlyEnds = problem.time && !output.series_every && !output.series_log && !output.series_times?.length;
  return curves.length > 0 &&
      card('Series', seriesPlots(curves, output.series_log !== undefined),
           hasOnlyEnds &&
               html(
                   'p.faint', {}, 'Only the first and last step are recorded. ',
                   html('code', {}, 'output.series_every'), ' adds more.'));
}

export function jobPage(id, query, hurry) {
  const panel = new FieldPanel(id, query, hurry);
  const [head, belowField, aside, rest] = Array.from({length: 4}, () => html('div.stack', {}));
  const columns = html('div.columns', {}, html('div.stack', {}, panel.element, belowField), aside);

  async function refresh() {
    const job = await call('GetJob', {id});
    columns.hidden = !isSimulation(job);
    if (job.group) {
      const list = await call('ListJobs', {group_id: id, page_size: 100, page_token: query.get('page') ?? undefined});
      update(rest, card('Jobs', jobTable(list.jobs), pager(`jobs/${job.id}`, query, list.next_page_token)));
    } else if (job.grading) {
      const entry = job.grading.entry_id;
      update(
          rest,
          entry &&
              html('p.card', {}, html('code', {}, `simctl entry show ${entry}`), ' has this entry\'s times and logs.'));
    } else {
      const series = await panel.refresh(job);
      update(belowField, metricsCard(job));
      update(aside, checkCard(job), seriesCard(job, series), profileCard(job));
    }
    update(head, heading(job));
    return {title: job.name || job.id, seconds: isFinished(job) ? 10 : job.group ? 1 : 0.25};
  }
  return {element: html('div.stack', {}, head, columns, rest), refresh};
}
