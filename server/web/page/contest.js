// A contest's leaderboard, with a table for each model of device.

import {call} from './api.js';
import {bar, card, figures, html, table, update} from './dom.js';
import {count, duration, moment, number} from './format.js';
import {pager} from './job_list.js';

function deviceOf(row) {
  return row.gpus > 1 ? `${row.gpus} × ${row.device}` : row.device;
}

function board(device, rows) {
  const best = rows[0].seconds;
  return card(
      device,
      html(
          'div.leaderboard', {},
          table(
              [
                ['Rank', row => html(`span.rank.rank-${row.rank}`, {}, row.rank)],
                ['Student', row => row.student, 'text'],
                ['Time', row => html('strong', {}, duration(row.seconds)), 'number'],
                ['Speed', row => bar(best / row.seconds), 'wide'],
                [
                  'Slower by', row => row !== rows[0] && html('span.faint', {}, `${number(row.seconds / best, 3)} ×`),
                  'number'
                ],
                ['Submitted', row => html('span.faint', {}, moment(row.create_time)), 'number'],
              ],
              rows)));
}

export function contestPage(name, query) {
  const element = html('div.stack', {});
  async function refresh() {
    const contest = await call('GetContest', {name});
    const {rows, next_page_token} =
        await call('GetLeaderboard', {contest: name, page_size: 500, page_token: query.get('page') ?? undefined});
    update(
        element, html('div.row.apart', {}, html('h1', {}, contest.name), figures({
                        Problems: count(contest.problem.length),
                        Teacher: contest.teacher !== 'local' && contest.teacher,
                        Deadline: contest.deadline && moment(contest.deadline)
                      })),
        rows.length === 0 && html('p.card.faint', {}, 'No entry has been accepted yet.'),
        [...new Set(rows.map(deviceOf))].map(device => board(device, rows.filter(row => deviceOf(row) === device))),
        pager(`contests/${contest.name}`, query, next_page_token));
    return {title: contest.name, seconds: 3};
  }
  return {element, refresh};
}
