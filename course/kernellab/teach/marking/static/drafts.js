// Preserve unsaved text, the focus and open disclosures when a view is rendered again.

const FIELD_SELECTOR = "[data-target] :is(input, textarea)";
const drafts = new Map(); // by field key; an unsaved one outlives a visit to another view

export const findScopes = (target) =>
  [...document.querySelectorAll("[data-target]")].filter((scope) => scope.dataset.target === target);

export const isDirty = (field) => field.value !== field.defaultValue;

export const listFields = () => [...document.querySelectorAll(FIELD_SELECTOR)];

/** Return a key that identifies `field` across renders. */
export function getFieldKey(field) {
  const { operation, index } = field.form.dataset;
  return JSON.stringify([field.closest("[data-target]").dataset.target, operation, index, field.name]);
}

/**
 * Replace the content of `element` by `html`, and restore each dirty or focused field that it still has.
 * A dirty field's scope keeps its old version, so that saving it cannot overwrite a value that it hides.
 */
export function replaceContent(element, html) {
  for (const field of listFields().filter((field) => element.contains(field))) {
    const { value, selectionStart, selectionEnd } = field;
    drafts.set(getFieldKey(field), {
      value: isDirty(field) ? value : null,
      version: field.closest("[data-target]").dataset.version,
      selection: field === document.activeElement ? [selectionStart, selectionEnd] : null,
    });
  }
  const openIds = [...element.querySelectorAll("details[id][open]")].map((details) => details.id);
  element.innerHTML = html;
  for (const id of openIds) document.getElementById(id)?.setAttribute("open", "");
  for (const field of listFields()) {
    const draft = drafts.get(getFieldKey(field));
    drafts.delete(getFieldKey(field));
    if (draft && draft.value !== null) {
      field.value = draft.value;
      field.closest("[data-target]").dataset.version = draft.version;
    }
    if (draft?.selection) {
      field.focus({ preventScroll: true });
      field.setSelectionRange(...draft.selection);
    }
  }
  for (const draft of drafts.values()) draft.selection = null;
}
