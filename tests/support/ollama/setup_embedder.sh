#!/bin/sh
# Imports sentence-transformers/all-MiniLM-L6-v2 from Hugging Face into a running Ollama, and prints its name there.
#
#   OLLAMA_HOST               the server, as HOST:PORT or a URL
#   AGENTCORE_TEST_DOWNLOADS  where downloads are kept (default: .cache/models in the project)
#
# It uses the API, because `ollama create` leaves out the subfolder that says how the model pools its tokens.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
repository=sentence-transformers/all-MiniLM-L6-v2
folder=${AGENTCORE_TEST_DOWNLOADS:-$here/../../../.cache/models}/$repository
ollama=${OLLAMA_HOST:-127.0.0.1:11434}
name=all-minilm-l6-v2

fail() {
  echo "$1" >&2
  exit 1
}

curl -fs -o /dev/null "$ollama/api/version" || fail "No Ollama answers at $ollama. Install it and run: ollama serve"

files=
for file in config.json modules.json 1_Pooling/config.json tokenizer.json tokenizer_config.json special_tokens_map.json \
  model.safetensors; do
  # A file gets its real name only once it is whole.
  if [ ! -f "$folder/$file" ]; then
    curl -fsSL --retry 3 --create-dirs -o "$folder/$file.part" \
      "${HF_ENDPOINT:-https://huggingface.co}/$repository/resolve/main/$file" || fail "$repository/$file is not served"
    mv "$folder/$file.part" "$folder/$file"
  fi
  digest=sha256:$( (sha256sum 2>/dev/null || shasum -a 256) <"$folder/$file" | cut -d ' ' -f 1)
  curl -fsI -o /dev/null "$ollama/api/blobs/$digest" || curl -fsS -X POST -T "$folder/$file" "$ollama/api/blobs/$digest"
  files="$files${files:+,}\"$file\":\"$digest\""
done

answer=$(curl -sS "$ollama/api/create" -d "{\"model\":\"$name\",\"stream\":false,\"files\":{$files}}")
case $answer in *'"success"'*) echo "$name" ;; *) fail "Ollama could not import $repository: $answer" ;; esac
