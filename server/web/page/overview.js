// The devices, the queue, the jobs and the contests.

import {call} from './api.js';
import {bar, card, figures, html, table, update} from './dom.js';
import {count, percent, size} from './format.js';
import {jobLink, jobTable, pager} from './job_list.js';

const STATES = {
  STARTING: ['wary', 'Starting'],
  IDLE: ['faint', 'Idle'],
  BUSY: ['busy', 'Busy'],
  DOWN: ['bad', 'Down']
};

function workOf(worker) {
  if (worker.state !== 'BUSY')
    return html('p.faint', {}, worker.last_exit ? `Its last worker ${worker.last_exit}` : 'No job');
  if (!worker.job_id) return html('p.faint', {}, 'Another user\'s job');
  return [
    html(
        'p.row.apart', {},
        html(
            'span', {}, jobLink(worker.job_id, worker.job_name),
            worker.job_owner !== 'local' && ` of ${worker.job_owner}`),
        html('strong', {}, percent(worker.job_fraction_done))),
    bar(worker.job_fraction_done),
  ];
}

function deviceCard(worker) {
  const [tone, state] =
      worker.drained ? ['wary', worker.state === 'BUSY' ? 'Draining' : 'Drained'] : STATES[worker.state];
  return html(
      'section.card.device', {}, html('h2.row.apart', {}, worker.label, html(`span.badge.${tone}`, {}, state)),
      html('p.faint', {}, `${worker.device.name} · ${size(worker.device.memory_bytes)}`),
      worker.drain_reason && html('p.wary', {}, worker.drain_reason), workOf(worker));
}

function troubles(status) {
  return [
    status.stopping && 'The server is stopping.',
    status.data_problem && `No job can start: ${status.data_problem}`,
    status.gpu_broken && `No GPU: ${status.no_gpu_reason}`,
  ].map(text => text && html('p.card.bad', {}, text));
}

function queueCard(status) {
  return card(
      'Queue',
      status.queues.length === 0 ? html('p.faint', {}, 'Nothing runs or waits.') :
                                   table(
                                       [
                                         ['User', queue => queue.owner || 'others', 'text'],
                                         ['For', queue => queue.kind],
                                         ['Running', queue => count(queue.running), 'number'],
                                         ['Queued', queue => count(queue.queued), 'number'],
                                       ],
                                       status.queues));
}

function contestsCard(contests) {
  const link = contest => html('a', {href: `#/contests/${contest.name}`}, contest.name);
  return contests.length > 0 &&
      card('Contests',
           table([['', link, 'text'], ['', contest => html('span.faint', {}, contest.teacher), 'number']], contests));
}

export function overviewPage(query) {
  const element = html('div.stack', {});
  async function refresh() {
    const [status, list, {contests}] = await Promise.all([
      call('GetStatus'),
      call('ListJobs', {page_size: 25, page_token: query.get('page') ?? undefined}),
      call('ListContests', {page_size: 500}),
    ]);
    update(
        element, html('div.row.apart', {}, html('h1', {}, 'Devices and queue'), figures({
                        Running: count(status.running_jobs),
                        Queued: count(status.queued_jobs),
                        'Free disk': size(status.free_disk_bytes)
                      })),
        troubles(status),
        status.workers.length === 0 ? html('p.card.faint', {}, 'No worker has joined.') :
                                      html('div.tiles', {}, status.workers.map(deviceCard)),
        html(
            'div.columns.with-aside', {},
            card(
                'Jobs',
                list.jobs.length > 0 ?
                    jobTable(list.jobs) :
                    html('p.faint', {}, 'None yet. Start one with ', html('code', {}, 'simctl submit'), '.'),
                pager('', query, list.next_page_token)),
            html('div.stack', {}, queueCard(status), contestsCard(contests))));
    return {title: 'Devices and queue', seconds: 1};
  }
  return {element, refresh};
}
