"""Evaluate text search on photos excluded from the head's training, against SigLIP's own ranking.

PHOTOS and WORK are those of the distillation. It requires `streetsafe get-model --search`. For each query in
queries.txt, it writes a contact sheet of the top-ranked photos to WORK. Label those photos in matches.csv, and run it
again.
"""

import argparse
from pathlib import Path

import pandas as pd
from PIL import Image, ImageDraw
from scipy.stats import bootstrap

from streetsafe.arrays import FloatArray
from streetsafe.scoring.photo_search import load_text_encoder
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import BACKBONE_REPOSITORY, BUNDLED_HEAD_PATH
from streetsafe.vision.embedding_head import load_head
from streetsafe.vision.segmenter import Segmenter
from training.conditions import student
from training.conditions.inference import CachedFeatureExtractor
from training.conditions.labels import HANGZHOU_PREFIX, PACKAGE_DIRECTORY, WUHAN_PREFIX, read_held_out_photos
from training.conditions.teacher import SIGLIP_2, SiglipTeacher
from training.conditions.views import PhotoCrop, list_all_views, list_photo_names

TOP_K = 10
TILE_SIZE = (320, 240)


def embed_held_out_photos(photo_directory: Path, work_directory: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the student's and SigLIP's embeddings by photo. Hangzhou is excluded: it repeats training streets."""
    extractor = CachedFeatureExtractor(
        photo_directory, work_directory, find_checkpoint(BACKBONE_REPOSITORY), Segmenter()
    )
    wuhan_photos = list_photo_names(photo_directory, WUHAN_PREFIX.rstrip("/"))
    teacher_embeddings: dict[PhotoCrop, FloatArray] = {}
    tokens: dict[PhotoCrop, FloatArray] = {}
    for views in (list_all_views(photo_directory), list(map(PhotoCrop, wuhan_photos))):
        teacher_embeddings.update(
            zip(views, extractor.compute_teacher_embeddings(SiglipTeacher(SIGLIP_2), views), strict=True)
        )
        tokens.update(extractor.compute_tokens(views))
    names = [
        *wuhan_photos,
        *sorted(
            name
            for name in read_held_out_photos()
            if PhotoCrop(name) in teacher_embeddings and not name.startswith(HANGZHOU_PREFIX)
        ),
    ]
    student_embeddings = student.compute_embeddings(
        load_head(BUNDLED_HEAD_PATH), [tokens[PhotoCrop(name)] for name in names]
    )
    return pd.DataFrame(student_embeddings, names), pd.DataFrame(
        [teacher_embeddings[PhotoCrop(name)] for name in names], names
    )


def render_contact_sheet(photo_directory: Path, names: list[str]) -> Image.Image:
    """Return a grid of the photos `names`, four per row, numbered from 0."""
    contact_sheet = Image.new("RGB", (4 * TILE_SIZE[0], -(-len(names) // 4) * TILE_SIZE[1]))
    for index, name in enumerate(names):
        corner = (index % 4 * TILE_SIZE[0], index // 4 * TILE_SIZE[1])
        contact_sheet.paste(Image.open(photo_directory / name).resize(TILE_SIZE), corner)
        ImageDraw.Draw(contact_sheet).text(
            corner, str(index), "yellow", font_size=22, stroke_width=2, stroke_fill="black"
        )
    return contact_sheet


def evaluate_search(photo_directory: Path, work_directory: Path) -> pd.DataFrame:
    """Return, per query, the agreement of the two rankings and the number of relevant photos in each top `TOP_K`."""
    student_embeddings, teacher_embeddings = embed_held_out_photos(photo_directory, work_directory)
    print(f"{len(student_embeddings):,} photos")
    labels = pd.read_csv(PACKAGE_DIRECTORY / "matches.csv", index_col=["query", "photo"])["shows"]
    text_encoder = load_text_encoder()
    rows = {}
    for query in (PACKAGE_DIRECTORY / "queries.txt").read_text(encoding="utf-8").splitlines():
        similarities = {
            "ours": student_embeddings @ text_encoder.encode_query(query),
            "siglip": teacher_embeddings @ text_encoder.encode_siglip_query(query),
        }
        top_photos = {name: similarity.nlargest(TOP_K).index for name, similarity in similarities.items()}
        # Sorted by name, so that labelling is blind to which ranking selected a photo.
        unlabelled = [name for name in top_photos["ours"].union(top_photos["siglip"]) if (query, name) not in labels]
        if unlabelled:
            render_contact_sheet(photo_directory, unlabelled).save(work_directory / f"{query}.png")
            (work_directory / f"{query}.txt").write_text("\n".join(unlabelled), encoding="utf-8")
        rows[query] = {
            "spearman": similarities["ours"].corr(similarities["siglip"], "spearman"),
            "shared": len(top_photos["ours"].intersection(top_photos["siglip"])),
            **{
                name: labels.reindex([(query, p) for p in ranked_photos]).sum(skipna=False)
                for name, ranked_photos in top_photos.items()
            },
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.conditions.search", description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    table = evaluate_search(args.photos, args.work)
    print(table.round(2).to_string())
    for name, column in table.dropna(axis=1).items():
        low, high = bootstrap([column], lambda values: values.mean(), rng=0).confidence_interval
        print(f"{name}: {column.mean():.2f} (95% interval over the queries: {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
