#!/bin/sh
# Imports a small instruction-tuned model from Hugging Face into a running Ollama, and prints its name there.
#
#   setup.sh [OWNER/MODEL]    without an argument, the best of the candidates below that is served
#
#   OLLAMA_HOST               the server, as for the ollama command
#   AGENTCORE_TEST_DOWNLOADS  where downloads are kept (default: .cache/models in the project)
#   AGENTCORE_TEST_QUANTIZE   q8_0 (the default), q4_K_M, or none
#
# Start Ollama 0.24 with OLLAMA_NEW_ENGINE=1. Its older engine splits the text for an imported SmolLM2 at every
# punctuation mark, which the model never saw in training.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
downloads=${AGENTCORE_TEST_DOWNLOADS:-$here/../../../.cache/models}
quantize=${AGENTCORE_TEST_QUANTIZE:-q8_0}
candidates=${1:-"Qwen/Qwen2.5-1.5B-Instruct Qwen/Qwen2.5-0.5B-Instruct HuggingFaceTB/SmolLM2-1.7B-Instruct
  HuggingFaceTB/SmolLM2-360M-Instruct HuggingFaceTB/SmolLM2-135M-Instruct"}

fail() {
  echo "$1" >&2
  exit 1
}

# A file gets its real name only once it is whole, so an interrupted download is never imported.
download() {
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    target=$downloads/$1/$file
    [ -f "$target" ] && continue
    curl -fsSL --retry 3 --create-dirs -o "$target.part" "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/$file" ||
      return 1
    mv "$target.part" "$target"
  done
}

ollama list >/dev/null 2>&1 || fail "No Ollama answers at ${OLLAMA_HOST:-127.0.0.1:11434}. Install it and run: ollama serve"

for repository in $candidates; do
  model=${repository#*/}
  modelfile=$here/${model%%-*}.Modelfile
  [ -f "$modelfile" ] || fail "There is no template for $repository. Add $modelfile"
  if ! download "$repository"; then
    echo "$repository is not served" >&2
    continue
  fi
  name=$(echo "$model" | tr '[:upper:]' '[:lower:]')
  cp "$modelfile" "$downloads/$repository/Modelfile"
  # The smallest model serves the tests. While they keep the cores busy, its threads would only wait for each other.
  case $model in *-135M-*) echo "PARAMETER num_thread 1" >>"$downloads/$repository/Modelfile" ;; esac
  if [ "$quantize" = none ]; then set --; else set -- --quantize "$quantize"; fi
  log=$(cd "$downloads/$repository" && ollama create "$name" "$@" 2>&1) || fail "Ollama could not import $repository: $log"
  echo "$name"
  exit 0
done
fail "No model could be downloaded"
