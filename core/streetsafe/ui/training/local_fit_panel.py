"""Agreement between the bundled model and the votes of the study's residents."""

from contextlib import suppress

import streamlit as st

from streetsafe.errors import InputError
from streetsafe.i18n import tr
from streetsafe.ui import session, text
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training.local_agreement import LocalAgreement, compute_local_agreement
from streetsafe.workflows.training.model_files import format_model_title


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_local_fit(_study: Study, version: object) -> LocalAgreement | None:
    return compute_local_agreement(_study, lambda: session.get_results(_study))


def render_local_fit_panel(study: Study) -> None:
    fit = None
    with suppress(InputError):  # The model manager reports a corrupt model, and training can replace it.
        fit = _load_local_fit(study, (session.get_scores_version(study), study.get_revisions("labels")))
    if fit is None:
        return
    agreement = fit.agreement
    with st.container(border=True):
        st.subheader(tr("Does the bundled model agree with your residents?"))
        st.write(fit.format_conclusion())
        shares = {tr("The model picks the same photo"): agreement.model}
        if agreement.residents:
            shares[tr("The other residents pick the same photo")] = agreement.residents
        with st.container(horizontal=True, gap="large"):
            for label, share in shares.items():
                interval = tr("95% interval: {low:.0%} to {high:.0%}", low=share.low, high=share.high)
                st.metric(label, f"{share.value:.0%}", interval, delta_color="off", delta_arrow="off", width="content")
        method_note = tr(
            "This tests “{model}” on {votes:,} votes in which a resident chose one of two photos. Guessing would give "
            "50%. The other residents' pick is the photo that their own votes rate higher, so it improves with more "
            "votes.",
            model=format_model_title(fit.model),
            votes=agreement.votes,
        )
        st.caption(text.escape_markdown(method_note))
