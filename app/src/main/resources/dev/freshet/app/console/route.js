// The address holds the view and the selection, so that both can be linked to and Back works.

export const VIEWS = ['graph', 'tables', 'tasks', 'errors', 'alerts', 'query'];

export function current() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const view = parameters.get('view');
  return { view: VIEWS.includes(view) ? view : VIEWS[0], id: parameters.get('item') };
}

export const href = (view, id) => `#${new URLSearchParams(id ? { view, item: id } : { view })}`;

/** To an item, beside the current view if that has a panel. */
export const itemHref = (id) => href(hasPanel(current().view) ? current().view : 'graph', id);

export const hasPanel = (view) => ['graph', 'tables', 'tasks'].includes(view);
