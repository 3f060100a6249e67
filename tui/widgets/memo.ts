/** Remembers one result for as long as what it was made from stays the same. */
export class Memo<Value> {
  #last?: { inputs: unknown[]; value: Value };

  get(inputs: unknown[], make: () => Value): Value {
    const last = this.#last;
    if (last && inputs.every((input, index) => input === last.inputs[index])) return last.value;
    return (this.#last = { inputs, value: make() }).value;
  }
}
