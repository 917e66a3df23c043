from training import doc_metrics


def test_fill_replaces_only_text_between_markers():
    text = "AUC <!-- a b -->0.1<!-- end -->, then <!-- c -->\nold\n<!-- end -->."
    assert (
        doc_metrics.fill_placeholders(text, {"a b": "0.2", "c": "new"})
        == "AUC <!-- a b -->0.2<!-- end -->, then <!-- c -->new<!-- end -->."
    )
