/** Tells from the name of a variable or a setting whether its value is a secret. */

const SECRET_WORD =
  /(token|secret|password|passwd|passphrase|(api|access|account|private|shared|auth)_?key)s?(_|\d|$)|(^|_)(pass|pat|credentials?)(_|$)|._(pwd|pw|pin)$|^pw$/;
/** These also name ordinary things, as in `sort_key: name` and `auth: basic`. */
const AMBIGUOUS_WORD = /(^|_)(keys?|auth|authorization|bearer|salt|pepper|cookie|pwd)(_|$)/;
const ABOUT_WORD =
  `file path dir sock url uri host hostname endpoint name namespace user username login email type kind mode method
  provider header prefix limit ttl timeout expiry expires in length algorithm region zone domain issuer audience version
  model image bucket database port env level policy`.split(/\s+/).join("|");
const ABOUT_A_SECRET = new RegExp(`(^|_)(${ABOUT_WORD})$|public|^git_config_key_|(^|_)(max|min|num)_`);

function wordsOf(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[.-]/g, "_").toLowerCase();
}

export function isSecretName(name: string, value: string): boolean {
  if (isAboutSecret(name)) return false;
  const words = wordsOf(name);
  // A number is a setting, such as TOKEN_LIFETIME, unless the name ends by saying otherwise.
  if (/^\d+$/.test(value)) return /(pass\w*|pwd?|pin|secret|token|key)$/.test(words) && !words.endsWith("tokens");
  return SECRET_WORD.test(words) || AMBIGUOUS_WORD.test(words) && !/^.{0,7}$|^[A-Z]?[a-z_.-]{1,15}$/.test(value);
}

/** Whether the name is of a fact that is no secret, such as the file that holds one. */
export function isAboutSecret(name: string): boolean {
  return ABOUT_A_SECRET.test(wordsOf(name));
}

/** A base64 key can begin with a slash too, but it has no dot and many capitals. */
export function isPath(value: string): boolean {
  return /^[~.]*\/[\w./ -]*$/.test(value) && (value.includes(".") || value.replace(/[^A-Z]/g, "").length < 6);
}
