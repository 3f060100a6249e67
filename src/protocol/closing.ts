/**
 * Like `using`, for a resource that is touched only once, such as a lock. The minifier inlines a variable of that kind
 * and loses its disposal. tests/e2e/bundle_test.ts notices where that has happened.
 */
export function closing<Resource extends Disposable, T>(resource: Resource, work: (resource: Resource) => T): T {
  const close = (): void => resource[Symbol.dispose]();
  let result: T | undefined;
  try {
    result = work(resource);
    return result instanceof Promise ? result.finally(close) as T : result;
  } finally {
    if (!(result instanceof Promise)) close();
  }
}
