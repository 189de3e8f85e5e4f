// What the pages that list jobs share.

import {bar, html, table} from './dom.js';
import {duration, moment} from './format.js';

const BADGES = {
  QUEUED: ['wary', 'Queued'],
  RUNNING: ['busy', 'Running'],
  FAILED: ['bad', 'Failed'],
  CANCELLED: ['faint', 'Cancelled'],
  PASSED: ['good', 'Passed'],
  MISMATCH: ['bad', 'Mismatch'],
  UNCHECKED: ['faint', 'Unchecked'],
};

export function isFinished(job) {
  return !['QUEUED', 'RUNNING'].includes(job.state);
}

export function badgeOf(job) {
  const [tone, text] = BADGES[job.state === 'SUCCEEDED' ? job.verdict : job.state];
  return html(`span.badge.${tone}`, {}, (job.grading?.entry_id && job.check?.message) || text);
}

export function jobLink(id, text) {
  return html('a', {href: `#/jobs/${encodeURIComponent(id)}`}, text || id);
}

/** Such as "parameters.rho=5", for a job of a sweep. */
export function settingsOf(job) {
  return Object.entries(job.settings).sort().map(pair => pair.join('=')).join(', ');
}

function courseOf(job) {
  if (job.state === 'RUNNING') return bar(job.progress?.fraction_done);
  if (job.state === 'QUEUED') return html('span.faint', {}, job.waiting_reason);
  return !job.group && job.start_time && duration(job.timings.total_seconds - job.timings.queue_seconds);
}

/** Links to the first and the next page of a list, from the route that shows it. */
export function pager(route, query, nextToken) {
  return html(
      'p.row.apart', {}, query.has('page') && html('a', {href: `#/${route}`}, '← First page'),
      nextToken && html('a', {href: `#/${route}?page=${encodeURIComponent(nextToken)}`}, 'Next page →'));
}

export function jobTable(jobs) {
  return table(
      [
        [
          'Job',
          job =>
              [jobLink(job.id, settingsOf(job) || job.name),
               job.group && html('span.faint', {}, ` · ${job.group.size} jobs`)],
          'text name'
        ],
        ['Id', job => html('code.faint', {}, job.id)],
        jobs.some(job => job.owner !== 'local') && ['User', job => job.owner],
        ['State', badgeOf],
        ['Progress or run time', courseOf],
        ['Submitted', job => html('span.faint', {}, moment(job.create_time)), 'number'],
      ],
      jobs);
}
