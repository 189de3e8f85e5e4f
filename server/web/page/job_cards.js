// What a job's record says of its check, its time and its numbers.

import {bar, card, html, table} from './dom.js';
import {count, duration, magnitude, number, percent} from './format.js';

const STAGES = {
  queue_seconds: 'Waiting',
  load_seconds: 'Loading',
  tune_seconds: 'Tuning',
  compute_seconds: 'Computing',
  output_seconds: 'Output',
  check_seconds: 'Checking',
};

function pairs(entries) {
  return table([['', ([name]) => html('span.faint', {}, name), 'text'], ['', ([, value]) => value, 'number']], entries);
}

export function checkCard({check, verdict}) {
  if (!check) return false;
  const tone = {PASSED: 'verdict.good', MISMATCH: 'verdict.bad', UNCHECKED: 'faint'}[verdict];
  const facts = [
    check.reference && `reference ${check.reference}`,
    check.tolerance !== undefined && `tolerance ${number(check.tolerance)}`,
    check.rel_l2_error !== undefined && `relative L2 error ${number(check.rel_l2_error, 3)}`,
  ].filter(Boolean);
  return card(
      'Check', html(`p.${tone}`, {}, check.message), facts.length > 0 && html('p.faint', {}, facts.join(' · ')),
      verdict === 'MISMATCH' && check.worst_cell.length > 0 &&
          html(
              'p', {},
              `Worst in ${check.field} at index (${check.worst_cell.join(', ')}): ${
                  number(check.answer_value, 6)}, where the reference has ${number(check.reference_value, 6)}.`));
}

function timerTable({timers, peak_bytes_per_second: peak}) {
  const whole = timers.filter(timer => timer.depth === 0).reduce((sum, timer) => sum + timer.seconds, 0);
  const rate = timer => timer.seconds > 0 ? timer.bytes / timer.seconds : 0;
  return table(
      [
        ['Timer', timer => [Array.from({length: timer.depth}, () => html('span.indent', {})), timer.name], 'text'],
        ['Calls', timer => count(timer.calls), 'number'],
        ['Time', timer => duration(timer.seconds), 'number'],
        ['Share', timer => bar(timer.seconds / whole)],
        ['Bytes/s', timer => rate(timer) > 0 && magnitude(rate(timer)), 'number'],
        peak > 0 && ['Of peak', timer => rate(timer) > 0 && percent(rate(timer) / peak), 'number'],
      ],
      timers);
}

export function profileCard({profile, timings}) {
  if (profile) return card('Profile', timerTable(profile));
  if (!(timings?.compute_seconds > 0)) return false;
  return card(
      'Profile',
      table(
          [
            ['', ([, name]) => name],
            ['', ([key]) => duration(timings[key]), 'number'],
            ['', ([key]) => bar(timings[key] / timings.total_seconds), 'wide'],
          ],
          Object.entries(STAGES).filter(([key]) => timings[key] > 0)),
      html('p.faint', {}, html('code', {}, 'simctl submit --profile'), ' times each kernel.'));
}

export function metricsCard({metrics}) {
  const entries = Object.entries(metrics).sort().map(([name, value]) => [name, number(value, 6)]);
  return entries.length > 0 && card('Metrics', pairs(entries));
}
