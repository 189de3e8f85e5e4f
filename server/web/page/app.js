// Shows the page that the address names, and keeps it fresh.

import {call, CallError, hasSession, signIn, signOut} from './api.js';
import {contestPage} from './contest.js';
import {html} from './dom.js';
import {sentence} from './format.js';
import {jobPage} from './job.js';
import {overviewPage} from './overview.js';

const OUTAGE_SECONDS = 2;
const ADVICE = {
  UNREACHABLE: 'Trying again; if it has moved, run simctl web.',
  SERVER_FULL: ''
};

const main = document.querySelector('main');
const [outage, user, signOutButton] = ['outage', 'user', 'sign-out'].map(id => document.getElementById(id));
let visit = 0;
let wake = () => {};

/**
 * A page has an `element`, and a `refresh` that returns its title and the seconds until the next. It may call
 * `hurry` for a sooner one.
 */
function pageAt(path, query, hurry) {
  const [, kind, name] = path.split('/');
  if (kind === 'jobs' && name) return jobPage(name, query, hurry);
  if (kind === 'contests' && name) return contestPage(name, query);
  return overviewPage(query);
}

function showUser(caller) {
  user.textContent = caller && caller.name !== 'local' ? caller.name + (caller.admin ? ' (admin)' : '') : '';
  signOutButton.hidden = !hasSession();
}

function showSignIn(refusal) {
  const token =
      html('input', {type: 'password', placeholder: 'sim_…', 'aria-label': 'Token', autocomplete: 'off', required: ''});
  const form = html('form', {}, token, html('button', {type: 'submit'}, 'Sign in'));
  form.onsubmit = event => {
    event.preventDefault();
    navigate(token.value.trim());
  };
  main.replaceChildren(html(
      'section.card.narrow', {}, html('h1', {}, 'Sign in'),
      refusal && html('p.bad', {role: 'alert'}, sentence(refusal.message)),
      html('p', {}, 'Run ', html('code', {}, 'simctl web'), ' for a link that signs you in, or paste your token.'),
      form));
}

function showFailure(error, refusal) {
  document.title = 'Simserve';
  outage.textContent = '';
  if (error.reason === 'UNAUTHENTICATED') {
    showUser();
    return showSignIn(refusal);
  }
  main.replaceChildren(html(
      'section.card.narrow', {}, html('h1', {}, error.reason === 'NOT_FOUND' ? 'Not found' : 'This cannot be shown'),
      html('p', {}, sentence(error.message)), html('a', {href: '#/'}, 'Back to the devices and jobs')));
}

/** A hidden tab asks for nothing, so that it neither slows a job nor keeps a daemon from leaving. */
function rest(seconds) {
  return new Promise(resolve => {
    wake = resolve;
    setTimeout(() => document.hidden || resolve(), 1000 * seconds);
  });
}

async function keepFresh(page, isCurrent, takeHurry) {
  for (let caller; isCurrent();) {
    let seconds = OUTAGE_SECONDS;
    try {
      caller ??= (await call('GetStatus')).caller;
      if (isCurrent()) showUser(caller);
      const fresh = await page.refresh();
      if (!isCurrent()) return;
      if (!page.element.isConnected) main.replaceChildren(page.element);
      document.title = `${fresh.title} · Simserve`;
      outage.textContent = '';
      seconds = fresh.seconds;
    } catch (error) {
      if (!error.mayPass) throw error;
      if (isCurrent()) outage.textContent = `${sentence(error.message)} ${ADVICE[error.reason]}`;
    }
    if (isCurrent() && !takeHurry()) await rest(seconds);
  }
}

async function navigate(token) {
  const own = ++visit;
  wake();
  const [path, queryText] = location.hash.slice(1).split('?');
  const query = new URLSearchParams(queryText);
  if (query.has('ticket')) history.replaceState(null, '', `#${path}`);
  const secret = token ?? query.get('ticket');
  const refusal = secret === null ? undefined : await signIn(secret).catch(error => error);
  let hurried = false;
  const page = pageAt(path, query, () => {
    hurried = true;
    wake();
  });
  const takeHurry = () => {
    const was = hurried;
    hurried = false;
    return was;
  };
  try {
    await keepFresh(page, () => own === visit, takeHurry);
  } catch (error) {
    if (own === visit) showFailure(error, refusal);
    if (!(error instanceof CallError)) throw error;
  }
}

signOutButton.onclick = () => signOut().finally(navigate);
window.onhashchange = () => {
  scrollTo(0, 0);
  navigate();
};
window.onstorage = () => navigate();  // another tab has signed in or out
document.onvisibilitychange = () => document.hidden || wake();
navigate();
