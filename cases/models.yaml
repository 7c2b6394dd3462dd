# The models that cases run on. `chatparity add MODEL` appends one; docs/cases.md has the keys.
version: 1
models:
  smollm3:
    hub: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
  smollm2:
    hub: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
  granite-3.3:
    hub: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
  smolvlm:
    hub: HuggingFaceTB/SmolVLM-256M-Instruct
    revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3

  # Processors whose settings and templates are our own, for the media cases.
  qwen2-vl: {path: models/qwen2-vl, stand_in: true, standard: false}
  qwen2.5-vl: {path: models/qwen2.5-vl, stand_in: true, standard: false}
  gemma3-vision: {path: models/gemma3-vision, stand_in: true, standard: false}
  qwen2-audio: {path: models/qwen2-audio, stand_in: true, standard: false}
  smolvlm2: {path: models/smolvlm2, stand_in: true, standard: false}

  # Every template that TRL ships.
  cohere: {trl: cohere}
  cohere2: {trl: cohere2}
  cohere2_training: {trl: cohere2_training}
  cohere_training: {trl: cohere_training}
  deepseek_r1_distill: {trl: deepseek_r1_distill}
  deepseek_r1_distill_training: {trl: deepseek_r1_distill_training}
  deepseek_r1_distill_v2: {trl: deepseek_r1_distill_v2}
  deepseek_r1_distill_v2_training: {trl: deepseek_r1_distill_v2_training}
  deepseekv3: {trl: deepseekv3}
  deepseekv3_training: {trl: deepseekv3_training}
  deepseekv3_v2: {trl: deepseekv3_v2}
  deepseekv3_v2_training: {trl: deepseekv3_v2_training}
  deepseekv3_v3: {trl: deepseekv3_v3}
  deepseekv3_v3_training: {trl: deepseekv3_v3_training}
  deepseekv3_v4: {trl: deepseekv3_v4}
  deepseekv3_v4_training: {trl: deepseekv3_v4_training}
  deepseekv3_v5: {trl: deepseekv3_v5}
  deepseekv3_v5_training: {trl: deepseekv3_v5_training}
  deepseekv3_v6: {trl: deepseekv3_v6}
  deepseekv3_v6_training: {trl: deepseekv3_v6_training}
  deepseekv4_1_flash: {trl: deepseekv4_1_flash}
  deepseekv4_1_flash_1017: {trl: deepseekv4_1_flash_1017}
  deepseekv4_1_flash_1017_training: {trl: deepseekv4_1_flash_1017_training}
  deepseekv4_1_flash_training: {trl: deepseekv4_1_flash_training}
  diffusion_gemma: {trl: diffusion_gemma}
  diffusion_gemma_training: {trl: diffusion_gemma_training}
  gemma: {trl: gemma}
  gemma3: {trl: gemma3}
  gemma3_training: {trl: gemma3_training}
  gemma4: {trl: gemma4}
  gemma4_training: {trl: gemma4_training}
  gemma4_v10: {trl: gemma4_v10}
  gemma4_v10_training: {trl: gemma4_v10_training}
  gemma4_v2: {trl: gemma4_v2}
  gemma4_v3: {trl: gemma4_v3}
  gemma4_v3_training: {trl: gemma4_v3_training}
  gemma4_v4: {trl: gemma4_v4}
  gemma4_v4_training: {trl: gemma4_v4_training}
  gemma4_v5: {trl: gemma4_v5}
  gemma4_v5_training: {trl: gemma4_v5_training}
  gemma4_v6: {trl: gemma4_v6}
  gemma4_v7: {trl: gemma4_v7}
  gemma4_v7_training: {trl: gemma4_v7_training}
  gemma4_v8: {trl: gemma4_v8}
  gemma4_v8_training: {trl: gemma4_v8_training}
  gemma4_v9: {trl: gemma4_v9}
  gemma4_v9_training: {trl: gemma4_v9_training}
  gemma_training: {trl: gemma_training}
  glm4_7: {trl: glm4_7}
  glm4_7_training: {trl: glm4_7_training}
  glm4moe: {trl: glm4moe}
  glm4moe_training: {trl: glm4moe_training}
  glm5: {trl: glm5}
  glm5_1: {trl: glm5_1}
  glm5_1_training: {trl: glm5_1_training}
  glm5_2: {trl: glm5_2}
  glm5_2_training: {trl: glm5_2_training}
  glm5_3: {trl: glm5_3}
  glm5_3_flash: {trl: glm5_3_flash}
  glm5_3_flash_training: {trl: glm5_3_flash_training}
  glm5_3_flash_v2: {trl: glm5_3_flash_v2}
  glm5_3_flash_v2_training: {trl: glm5_3_flash_v2_training}
  glm5_3_flash_v3: {trl: glm5_3_flash_v3}
  glm5_3_flash_v3_training: {trl: glm5_3_flash_v3_training}
  glm5_3_training: {trl: glm5_3_training}
  glm5_3_v2: {trl: glm5_3_v2}
  glm5_3_v2_training: {trl: glm5_3_v2_training}
  glm5_training: {trl: glm5_training}
  gptoss: {trl: gptoss}
  gptoss_training: {trl: gptoss_training}
  idefics2: {trl: idefics2}
  idefics2_training: {trl: idefics2_training}
  idefics3: {trl: idefics3}
  idefics3_training: {trl: idefics3_training}
  inkling: {trl: inkling}
  inkling_training: {trl: inkling_training}
  laguna: {trl: laguna}
  laguna_training: {trl: laguna_training}
  laguna_v2: {trl: laguna_v2}
  laguna_v2_training: {trl: laguna_v2_training}
  laguna_v3: {trl: laguna_v3}
  laguna_v3_training: {trl: laguna_v3_training}
  laguna_v4: {trl: laguna_v4}
  laguna_v4_training: {trl: laguna_v4_training}
  lfm2: {trl: lfm2}
  lfm2_2_5: {trl: lfm2_2_5}
  lfm2_2_5_v2: {trl: lfm2_2_5_v2}
  lfm2_2_5_v3: {trl: lfm2_2_5_v3}
  lfm2_2_5_v3_training: {trl: lfm2_2_5_v3_training}
  lfm2_2_5_v4: {trl: lfm2_2_5_v4}
  lfm2_2_5_v5: {trl: lfm2_2_5_v5}
  lfm2_2_5_vl: {trl: lfm2_2_5_vl}
  lfm2_2_5_vl_v2: {trl: lfm2_2_5_vl_v2}
  lfm2_training: {trl: lfm2_training}
  lfm2_v2: {trl: lfm2_v2}
  lfm2_v2_training: {trl: lfm2_v2_training}
  lfm2_v3: {trl: lfm2_v3}
  lfm2_v3_training: {trl: lfm2_v3_training}
  lfm3: {trl: lfm3}
  lfm3_training: {trl: lfm3_training}
  lfm3_v2: {trl: lfm3_v2}
  llama3: {trl: llama3}
  llama3_1: {trl: llama3_1}
  llama3_1_training: {trl: llama3_1_training}
  llama3_1_v2: {trl: llama3_1_v2}
  llama3_1_v2_training: {trl: llama3_1_v2_training}
  llama3_2: {trl: llama3_2}
  llama3_2_training: {trl: llama3_2_training}
  llama3_training: {trl: llama3_training}
  llava_next: {trl: llava_next}
  llava_next_training: {trl: llava_next_training}
  minicpm5: {trl: minicpm5}
  minicpm5_training: {trl: minicpm5_training}
  minicpmv4_7: {trl: minicpmv4_7}
  minicpmv4_7_training: {trl: minicpmv4_7_training}
  mistral: {trl: mistral}
  mistral_7b_v0_3: {trl: mistral_7b_v0_3}
  mistral_7b_v0_3_training: {trl: mistral_7b_v0_3_training}
  mistral_large_4: {trl: mistral_large_4}
  mistral_large_4_training: {trl: mistral_large_4_training}
  mistral_large_4_v2: {trl: mistral_large_4_v2}
  mistral_medium_3_5: {trl: mistral_medium_3_5}
  mistral_medium_3_5_training: {trl: mistral_medium_3_5_training}
  mistral_medium_3_5_v2: {trl: mistral_medium_3_5_v2}
  mistral_nemo: {trl: mistral_nemo}
  mistral_nemo_training: {trl: mistral_nemo_training}
  mistral_training: {trl: mistral_training}
  mistral_v2: {trl: mistral_v2}
  mistral_v3: {trl: mistral_v3}
  mistral_v3_training: {trl: mistral_v3_training}
  muse_glimmer: {trl: muse_glimmer}
  muse_glimmer_training: {trl: muse_glimmer_training}
  muse_glimmer_v2: {trl: muse_glimmer_v2}
  muse_glimmer_v2_training: {trl: muse_glimmer_v2_training}
  muse_spark: {trl: muse_spark}
  muse_spark_training: {trl: muse_spark_training}
  muse_spark_v2: {trl: muse_spark_v2}
  muse_spark_v3: {trl: muse_spark_v3}
  muse_spark_v3_training: {trl: muse_spark_v3_training}
  nemotron_3_5_lightning: {trl: nemotron_3_5_lightning}
  nemotron_3_5_lightning_training: {trl: nemotron_3_5_lightning_training}
  nemotron_3_nano: {trl: nemotron_3_nano}
  nemotron_3_nano_training: {trl: nemotron_3_nano_training}
  nemotron_3_super: {trl: nemotron_3_super}
  nemotron_3_super_training: {trl: nemotron_3_super_training}
  nemotron_3_ultra: {trl: nemotron_3_ultra}
  nemotron_3_ultra_training: {trl: nemotron_3_ultra_training}
  olmo3_instruct: {trl: olmo3_instruct}
  olmo3_instruct_training: {trl: olmo3_instruct_training}
  olmo3_instruct_v2: {trl: olmo3_instruct_v2}
  olmo3_instruct_v2_training: {trl: olmo3_instruct_v2_training}
  olmo3_instruct_v3: {trl: olmo3_instruct_v3}
  olmo3_instruct_v3_training: {trl: olmo3_instruct_v3_training}
  olmo3_think: {trl: olmo3_think}
  olmo3_think_training: {trl: olmo3_think_training}
  olmo3_think_v2: {trl: olmo3_think_v2}
  olmo3_think_v2_training: {trl: olmo3_think_v2_training}
  olmo3_think_v3: {trl: olmo3_think_v3}
  olmo3_think_v3_training: {trl: olmo3_think_v3_training}
  phi3: {trl: phi3}
  phi3_5: {trl: phi3_5}
  phi3_5_training: {trl: phi3_5_training}
  phi3_training: {trl: phi3_training}
  phi4: {trl: phi4}
  phi4_mini: {trl: phi4_mini}
  phi4_mini_reasoning: {trl: phi4_mini_reasoning}
  phi4_mini_reasoning_training: {trl: phi4_mini_reasoning_training}
  phi4_mini_training: {trl: phi4_mini_training}
  phi4_training: {trl: phi4_training}
  qwen2: {trl: qwen2}
  qwen2_5: {trl: qwen2_5}
  qwen2_5_base: {trl: qwen2_5_base}
  qwen2_5_base_training: {trl: qwen2_5_base_training}
  qwen2_5_training: {trl: qwen2_5_training}
  qwen2_5_v2: {trl: qwen2_5_v2}
  qwen2_5_v2_training: {trl: qwen2_5_v2_training}
  qwen2_5_vl: {trl: qwen2_5_vl}
  qwen2_5_vl_training: {trl: qwen2_5_vl_training}
  qwen2_base: {trl: qwen2_base}
  qwen2_base_training: {trl: qwen2_base_training}
  qwen2_training: {trl: qwen2_training}
  qwen3: {trl: qwen3}
  qwen3_5_nothink: {trl: qwen3_5_nothink}
  qwen3_5_nothink_training: {trl: qwen3_5_nothink_training}
  qwen3_5_think: {trl: qwen3_5_think}
  qwen3_5_think_training: {trl: qwen3_5_think_training}
  qwen3_6: {trl: qwen3_6}
  qwen3_6_training: {trl: qwen3_6_training}
  qwen3_6_v2: {trl: qwen3_6_v2}
  qwen3_8: {trl: qwen3_8}
  qwen3_8_training: {trl: qwen3_8_training}
  qwen3_8_v2: {trl: qwen3_8_v2}
  qwen3_coder: {trl: qwen3_coder}
  qwen3_coder_next: {trl: qwen3_coder_next}
  qwen3_coder_next_training: {trl: qwen3_coder_next_training}
  qwen3_coder_training: {trl: qwen3_coder_training}
  qwen3_coder_v2: {trl: qwen3_coder_v2}
  qwen3_coder_v2_training: {trl: qwen3_coder_v2_training}
  qwen3_instruct_2507: {trl: qwen3_instruct_2507}
  qwen3_instruct_2507_training: {trl: qwen3_instruct_2507_training}
  qwen3_instruct_2507_v2: {trl: qwen3_instruct_2507_v2}
  qwen3_instruct_2507_v2_training: {trl: qwen3_instruct_2507_v2_training}
  qwen3_thinking_2507: {trl: qwen3_thinking_2507}
  qwen3_thinking_2507_training: {trl: qwen3_thinking_2507_training}
  qwen3_training: {trl: qwen3_training}
  qwen3_v2: {trl: qwen3_v2}
  qwen3_v2_training: {trl: qwen3_v2_training}
  qwen3_vl: {trl: qwen3_vl}
  qwen3_vl_training: {trl: qwen3_vl_training}
  smollm2_trl: {trl: smollm2}
  smollm2_training: {trl: smollm2_training}
  smollm3_trl: {trl: smollm3}
  smollm3_training: {trl: smollm3_training}
  smollm3_v2: {trl: smollm3_v2}
  smolvlm_trl: {trl: smolvlm}
  smolvlm_training: {trl: smolvlm_training}
  smolvlm_v2: {trl: smolvlm_v2}
  smolvlm_v2_training: {trl: smolvlm_v2_training}
  tinyllama: {trl: tinyllama}
  tinyllama_training: {trl: tinyllama_training}
