"""Small models with random weights, saved as their libraries save real ones."""

import string

SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}


def transformer(folder, kind="BertModel", seed=0, **settings):
    """Its vocabulary spells words letter by letter."""
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits + string.punctuation
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    vocabulary += [f"##{letter}" for letter in letters]
    tokenizer = transformers.BertTokenizer({token: i for i, token in enumerate(vocabulary)})
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), intermediate_size=32, initializer_range=0.3, **SIZES, **settings
    )
    torch.manual_seed(seed)
    getattr(transformers, kind)(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def bi_encoder(folder, seed=0, **settings):
    """With a pooling and a dense layer, so that the transformer alone gives other vectors."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    modules = [Transformer(transformer(folder, seed=seed)), Pooling(16, "cls"), Dense(16, 12)]
    SentenceTransformer(modules=modules, **settings).save(str(folder), create_model_card=False)
    return str(folder)


def cross_encoder(folder, labels=1):
    return transformer(folder, "BertForSequenceClassification", num_labels=labels)


def decoder(folder):
    """Like GPT-2, it has no padding token, and adds no marks to a text."""
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {token: i for i, token in enumerate(["<|endoftext|>", *ByteLevel.alphabet()])}
    transformers.GPT2Tokenizer(vocabulary, []).save_pretrained(folder)
    config = transformers.GPT2Config(
        vocab_size=len(vocabulary), bos_token_id=0, eos_token_id=0, **SIZES
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)
