# MIKe+ for two cores: features over a frozen MiniLM, then flan-t5-small as the generator.
encoder: sentence-transformers/all-MiniLM-L6-v2
freeze_encoder: true
pooling: unit
ungrounded_likeness: 7
score_scale: 10
max_sentence_tokens: 64

selector: mike_plus
question_prior: 2
isle_weight: 1.5
train_pool_size: 512  # whole pools, in which sentences have their neighbours
title_dropout: 0.1
topic_dropout: 0.2
subject_change_rate: 0.3
no_knowledge_penalty: 1
repeat_penalty: 2

learning_rate: 3e-4
relations_learning_rate: 5e-3
weight_decay: 0.01
lr_scheduler_type: linear
max_grad_norm: 1.0
num_train_epochs: 4
global_batch_size: 8

generator: google/flan-t5-small
generator_epochs: 0.5
generator_learning_rate: 3e-4
generator_batch_size: 4
min_grounding: 0.5
no_repeat_ngram_size: 5
banned_openings: [I]  # or most replies open with "I'm not sure, but"
max_new_tokens: 80
