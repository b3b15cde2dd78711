"""Lightning and transformers: each variable's class and shape are compared with those of a real run."""

import json
import os
import subprocess
import sys

import gast
import pytest

from livetype.syntax.nodes import walk
from support.editor import editor_with_workers

TRAINING = """
import lightning
import torch
from torch.utils.data import DataLoader, TensorDataset

class Data(lightning.LightningDataModule):
    def setup(self, stage):
        self.rows = TensorDataset(torch.randn(12, 3), torch.randn(12, 2))

    def val_dataloader(self):
        return DataLoader(self.rows, batch_size=6)

class Net(lightning.LightningModule):
    def __init__(self, width, rate=0.1, remark=""):
        super().__init__()
        self.save_hyperparameters(ignore="remark")
        self.layer = torch.nn.Linear(3, self.hparams.width)

    def training_step(self, batch, batch_idx):
        seen_inputs, seen_targets = batch
        seen_index = batch_idx
        seen_layer = self.layer(seen_inputs)
        note(locals())
        return seen_layer.sum()

    def validation_step(self, batch):
        seen_held_out = batch[1]
        note(locals())

    def configure_optimizers(self):
        seen_rate = self.hparams.rate
        note(locals())
        return torch.optim.SGD(self.parameters(), seen_rate)

loader = DataLoader(TensorDataset(torch.randn(8, 3), torch.randn(8, 2)), batch_size=4)
trainer = lightning.Trainer(max_steps=1, barebones=True)
net = Net(5)
trainer.fit(net, loader)
trainer.validate(net, datamodule=Data())
"""

MODELS = """
import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification
from transformers import AutoModelForTokenClassification, AutoTokenizer, BertConfig, GPT2Config
from transformers import ViTConfig, ViTModel

tokens = torch.randint(0, 5, (2, 7))
config = BertConfig(vocab_size=50, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, num_labels=3)
seen_model = AutoModelForSequenceClassification.from_config(config).eval()
seen_output = seen_model(input_ids=tokens, labels=torch.tensor([0, 1]))
seen_logits = seen_output.logits
seen_loss = seen_output.loss
seen_states = seen_model.bert(tokens).last_hidden_state
seen_decoder = AutoModelForCausalLM.from_config(GPT2Config(vocab_size=9, n_embd=8, n_layer=1, n_head=2))
seen_scores = seen_decoder(tokens).logits
seen_hidden = seen_decoder.transformer(tokens).last_hidden_state
eyes = ViTConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, image_size=32, patch_size=8)
seen_patches = ViTModel(eyes)(torch.randn(2, 3, 32, 32), output_hidden_states=True).hidden_states[-1]
seen_config = AutoConfig.from_pretrained("saved")
seen_saved = AutoModel.from_pretrained("saved")
seen_pooled = seen_saved(tokens).pooler_output
seen_cached = AutoModelForTokenClassification.from_pretrained("team/tiny", num_labels=4)
seen_tokenizer = AutoTokenizer.from_pretrained("team/tiny")
seen_encoding = seen_tokenizer(
    ["a", "a b"], padding="max_length", truncation=True, max_length=6, return_tensors="pt"
)
seen_mask = seen_encoding["attention_mask"]
seen_types = seen_encoding.token_type_ids
seen_tags = seen_cached(**seen_encoding.to("cpu")).logits
seen_ids = seen_tokenizer("a").input_ids
note(locals())
"""

SNAPSHOT = "hub/models--team--tiny/snapshots/" + "0" * 40
RUN = f"""
import json, pathlib, shutil, sys
from transformers import BertConfig, BertModel, BertTokenizer

config = BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1, num_attention_heads=2)
BertModel(config).save_pretrained("saved")
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b"]
BertTokenizer(vocab={{word: index for index, word in enumerate(words)}}).save_pretrained("saved")
shutil.copytree("saved", "../{SNAPSHOT}")
references = pathlib.Path("../{SNAPSHOT}").parent.with_name("refs")
references.mkdir()
(references / "main").write_text("0" * 40)
seen = {{}}

def note(variables):
    for name, value in variables.items():
        if name.startswith("seen_"):
            shape = f" {{value.dtype}}{{list(value.shape)}}" if hasattr(value, "shape") else ""
            seen[name] = type(value).__name__ + shape.replace("torch.", "")

for program in sys.argv[1:]:
    exec(program, {{"note": note, "__name__": "program"}})
pathlib.Path("../seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("training"))


@pytest.fixture(scope="module")
def seen(editor):
    folder = editor.root.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
        subprocess.run(
            [sys.executable, "-c", RUN, TRAINING, MODELS], cwd=editor.root, env=environment, check=True
        )
        yield json.loads((folder / "seen.json").read_text())


def shown(editor, program):
    found = {}
    for node in (node for chunk in editor.load(program).tree.body for node in walk(chunk)):
        if isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store) and node.id.startswith("seen_"):
            summary = editor.analysis.summary(editor.analysis.value_of(node))
            found[node.id] = " ".join([summary.type.partition("[")[0].rpartition(".")[2], *summary.shapes])
    return found


@pytest.mark.parametrize("program", [TRAINING, MODELS], ids=["lightning", "transformers"])
def test_classes_and_shapes_are_the_real_ones(editor, seen, program):
    found = shown(editor, program)
    assert found and found == {name: seen[name] for name in found}


@pytest.mark.parametrize(
    "content", [None, b"{", b"[1]", b"\xff\xfe\x00", b'{"model_type": "no such type"}', b'{"model_type": 3}']
)
def test_with_no_usable_config_the_common_base_is_shown(editor, content):
    (editor.root / "odd").mkdir(exist_ok=True)
    if content is not None:
        (editor.root / "odd/config.json").write_bytes(content)
    program = """
        from transformers import AutoModelForCausalLM, AutoTokenizer
        seen_model = AutoModelForCausalLM.from_pretrained("odd")
        seen_tokenizer = AutoTokenizer.from_pretrained("odd")
        seen_logits = seen_model(**seen_tokenizer("a")).logits
    """
    expected = {
        "seen_model": "PreTrainedModel",
        "seen_tokenizer": "PreTrainedTokenizerBase",
        "seen_logits": "Tensor",
    }
    assert shown(editor, program) == expected


def test_a_new_head_withdraws_the_sizes_of_the_config(editor):
    program = """
        import torch
        from transformers import BertConfig, BertForSequenceClassification
        model = BertForSequenceClassification(BertConfig())
        model.classifier = torch.nn.Linear(768, 9)
        seen_logits = model(torch.ones(2, 7, dtype=torch.int64)).logits
    """
    assert shown(editor, program) == {"seen_logits": "Tensor float32[2, ?]"}
