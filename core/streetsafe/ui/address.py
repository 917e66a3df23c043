"""Two-way binding between session state and the query string, so that a view survives a reload and can be bookmarked.

Each write to `st.query_params` adds a browser history entry, so Back would need several presses per page. The query
string is therefore written once per run with `history.replaceState`. It is read only when the browser navigates: on
page load, on Back or Forward, and when a link is followed. Streamlit's `bind="query-params"` is not used, because it
stores the translated label of an option.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_WRITER_SCRIPT = """export default ({data}) => {
  if (location.search !== data.search) history.replaceState(history.state, "", location.pathname + data.search);
};"""
_writer_component = st.components.v2.component("streetsafe_address", js=_WRITER_SCRIPT)


@dataclass
class _AddressState:
    page: str | None = None
    requested: dict[str, str] = field(default_factory=dict)
    """The parameters of the latest navigation, until a run completes."""
    resets_omitted: bool = False
    """Whether a parameter that is absent from `requested` returns to its default. True after Back and Forward."""
    applied_names: set[str] = field(default_factory=set)
    is_switch_pending: bool = False
    """Whether `requested` came from `request_parameters`, in which case the browser's query string is stale."""
    collected: dict[str, str] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    write_count: int = 0

    def set_request(self, parameters: Mapping[str, str], *, resets_omitted: bool = False) -> None:
        self.requested, self.resets_omitted, self.applied_names = dict(parameters), resets_omitted, set()


def _get_state() -> _AddressState:
    state: _AddressState = st.session_state.setdefault("address-state", _AddressState())
    return state


def read_address(page: str) -> None:
    """Start a run of `page`, and read the query string if the browser has navigated."""
    state, context = _get_state(), get_script_run_ctx()
    is_history_navigation = bool(context and context.is_history_navigation)
    if is_history_navigation or (page != state.page and not state.is_switch_pending):
        state.set_request(st.query_params.to_dict(), resets_omitted=is_history_navigation)
    state.page, state.is_switch_pending, state.collected = page, False, {}


def write_address() -> None:
    """End a run, and replace the browser's query string with the parameters that the run has set."""
    state = _get_state()
    state.set_request({})
    state.written = state.collected
    state.write_count += 1  # The component runs only if its data changes, and a page change empties the query string.
    search = f"?{urlencode(state.written)}" if state.written else ""
    _writer_component(key="address-writer", data={"search": search, "write_count": state.write_count})


def get_current_page() -> str | None:
    return _get_state().page


def get_written_parameters() -> dict[str, str]:
    """Return the parameters in the browser's address bar."""
    return _get_state().written


def request_parameters(parameters: Mapping[str, str]) -> None:
    """Apply `parameters` in the next run, as if a link with that query string had been followed."""
    state = _get_state()
    state.set_request(parameters)
    state.is_switch_pending = True


def take_parameter(name: str) -> str | None:
    """Return the requested value of `name` once per navigation: "" to restore its default, or None to keep it."""
    state = _get_state()
    if name in state.applied_names:
        return None
    state.applied_names.add(name)
    return state.requested.get(name, "" if state.resets_omitted else None)


def set_parameter(name: str, value: str) -> None:
    """Include `name` in the query string that this run writes."""
    _get_state().collected[name] = value


def bind_value[T](
    name: str, key: str, default: T, parse: Callable[[str], T], format_value: Callable[[T], str] = str
) -> None:
    """Bind the session state entry `key` to the parameter `name`. Call this before rendering the widget of `key`.

    `parse` raises `ValueError` or `LookupError` for invalid text, which selects `default`. The default is omitted from
    the query string.
    """
    requested_text = take_parameter(name)
    if requested_text is not None:
        try:
            st.session_state[key] = parse(requested_text) if requested_text else default
        except ValueError, LookupError:
            st.session_state[key] = default
    value = st.session_state.setdefault(key, default)
    if value is not None and value != default:
        set_parameter(name, format_value(value))


def bind_choice[T](name: str, key: str, options: Collection[T], default: T | None) -> None:
    """Bind `key` to the parameter `name`, for a widget that selects one of `options`."""
    if st.session_state.get(key, default) not in options:
        st.session_state.pop(key, None)
    bind_value(name, key, default, {str(option): option for option in options}.__getitem__)
