// A prebuilt JupyterLab extension, written by hand: it imports nothing, so it needs no build step.
//
// JupyterLab autosaves after ten times the duration of the last save, so on a slow server the file lags behind
// the editor. Submit, Shut Down and the Assignment List's Validate do not save first. None of them has a hook,
// so this extension delays their HTTP requests until every open document is saved.
(() => {
  const SAVE_FIRST_PATTERN = /\/(assignments\/submit|assignments\/validate|api\/shutdown)$/;
  const SAVE_FAILED_MESSAGE = 'An open file could not be saved. Save it or close it, and try again.';
  const flushByContext = new Map();
  const nativeFetch = window.fetch.bind(window);

  /**
   * Make the saves of the document `context` run one at a time, and register its flush function.
   * A save that overlaps another sees a file hash that it does not expect, and reports "File Changed".
   */
  function serializeSaves(context) {
    const save = context.save.bind(context);
    let queue = Promise.resolve();
    const enqueue = task => (queue = queue.then(task, task));
    context.save = (...args) => enqueue(() => save(...args));
    const needsSave = () => context.isReady && context.model.dirty && context.contentsModel.writable;
    flushByContext.set(context, () => enqueue(() => needsSave() && save()));
    context.disposed.connect(() => flushByContext.delete(context));
  }

  /** Replace the fixed text of nbgrader's next validation dialog with `paragraphs`. */
  function replaceValidationMessage(paragraphs) {
    new MutationObserver((_, observer) => {
      const message = document.getElementById('validation-message');
      if (!message) return;
      observer.disconnect();
      message.replaceChildren();
      for (const [index, text] of paragraphs.entries()) {
        const element = message.appendChild(document.createElement(text.includes('\n') ? 'pre' : 'p'));
        element.textContent = text;
        element.style.cssText = `margin:.6em 0;max-width:46em;white-space:pre-wrap;font-weight:${index ? 400 : 600}`;
      }
    }).observe(document.body, { childList: true });
  }

  window.fetch = async (resource, options) => {
    const path = new URL(resource.url ?? resource, location.href).pathname;
    const isPost = (options?.method ?? resource.method) === 'POST';
    if (!isPost || !SAVE_FIRST_PATTERN.test(path)) return nativeFetch(resource, options);
    try {
      await Promise.all([...flushByContext.values()].map(flush => flush()));
    } catch (error) {
      if (path.endsWith('/shutdown')) throw error; // JupyterLab has shown the cause, and keeps running
      return Response.json({ success: false, value: SAVE_FAILED_MESSAGE });
    }
    const response = await nativeFetch(resource, options);
    if (path.endsWith('/validate') && response.ok) {
      const { paragraphs } = await response.clone().json();
      if (paragraphs) replaceValidationMessage(paragraphs);
    }
    return response;
  };

  const plugin = {
    id: 'kernellab:save-first',
    autoStart: true,
    activate(app) {
      const createNew = (_, context) => void (flushByContext.has(context) || serializeSaves(context));
      for (const factory of ['Notebook', 'Editor']) app.docRegistry.addWidgetExtension(factory, { createNew });
    }
  };
  // The module federation container that JupyterLab's bootstrap script expects.
  (window._JUPYTERLAB ??= {}).kernellab = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin })
  };
})();
