"""A few steps of GRPO on a tiny random model, which learns to finish `double`.

It needs `pip install trl`, downloads nothing, and runs on a CPU.
"""

from tempfile import TemporaryDirectory

from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast, set_seed
from trl import GRPOConfig, GRPOTrainer

import synth

WORDS = ["<end>", "?", "x", "2", "+", "*"]
PROBLEM = {
    "prompt": "def double(x):\n    return x ",
    "test": "assert double(0) == 0\nassert double(2) == 4\nassert double(5) == 10",
}

set_seed(0)
words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, unk_token="?"))
words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", pad_token="<end>")
shape = {"n_positions": 16, "n_embd": 32, "n_layer": 1, "n_head": 2}
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(WORDS), bos_token_id=0, eos_token_id=0, **shape))

with TemporaryDirectory() as folder:
    settings = GRPOConfig(
        folder,
        max_steps=30,
        learning_rate=5e-3,
        num_generations=32,
        per_device_train_batch_size=32,
        max_completion_length=2,
        logging_steps=5,
        save_strategy="no",
        disable_tqdm=True,
        use_cpu=True,
        bf16=False,
    )
    trainer = GRPOTrainer(
        model,
        reward_funcs=[synth.Reward(), synth.Reward(share=True)],
        args=settings,
        train_dataset=Dataset.from_list([PROBLEM] * 30),
        processing_class=tokenizer,
    )
    trainer.train()

for entry in trainer.state.log_history:
    if (passed := entry.get("rewards/all_tests_passed/mean")) is not None:
        print(f"step {entry['step']}: {passed:.0%} of completions pass")
