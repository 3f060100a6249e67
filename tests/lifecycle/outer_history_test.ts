import assert from "node:assert/strict";
import { rewindRun } from "../../src/lifecycle/rewind.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { shell, testWithShell } from "../support/agentcore.ts";
import { inProcess, UNATTENDED } from "../support/service.ts";
import { shell as byHand } from "../workspace/support.ts";

const LAYOUTS = {
  "a subfolder": { folder: "repo/sub", script: "mkdir sub" },
  "a linked work tree": { folder: "tree", script: "git worktree add -q ../tree" },
  "a submodule": {
    folder: "super/sub",
    script: "git init -q ../super; cd ../super; git -c protocol.file.allow=always submodule -q add ../repo sub",
  },
};
const IDENTITY = "git config user.name t; git config user.email t@localhost";
const DESTROY = "git branch -D draft && git reflog expire --expire=now --all && git gc -q --prune=now";
const commit = (name) => `echo 1 > ${name} && git add ${name} && git commit -qm ${name}`;

/** Makes the layout, with a branch "draft" whose commit is nowhere else. */
function prepare(site, layout) {
  const { folder, script } = LAYOUTS[layout];
  byHand(site.workspace.join("repo"), `git init -qb main; ${IDENTITY}; git add .; git commit -qm first; ${script}`);
  const workspace = site.workspace.join(folder);
  const git = (command) => byHand(workspace, command);
  git(`${IDENTITY}; git branch draft $(git commit-tree -m draft HEAD^{tree})`);
  return {
    git,
    start: (...nodes) => site.start(nodes, { git: "write", workspace }),
    state: () => git("git fsck --no-dangling; git log --format=%s; git status --short; git for-each-ref"),
  };
}

for (const layout of Object.keys(LAYOUTS)) {
  testWithShell(`in ${layout}, a commit is undone and redone, but not from under a later one`, async () => {
    using site = await inProcess({ files: { "repo/a": "a" } });
    const { git, start, state } = prepare(site, layout);
    const before = state();
    const run = await start(shell("n", commit("run")));
    const after = state();
    assert.match(after, /^run\nfirst\n/);
    await undoRun(site.service, run.id);
    assert.equal(state(), before);
    await undoRun(site.service, run.id);
    assert.equal(state(), after);

    git(commit("mine"));
    const mine = state();
    await assert.rejects(undoRun(site.service, run.id), /later changes to .*refs\/heads\//);
    await assert.rejects(rewindRun(site.service, run.id, { node: "n" }, UNATTENDED), /refs\/heads\//);
    assert.equal(state(), mine);
    await undoRun(site.service, run.id, { force: true });
    assert.equal(git("git log --format=%s"), "first\n");
    await undoRun(site.service, run.id);
    assert.equal(state(), mine);
  });

  testWithShell(`in ${layout}, undo and rewind bring back a deleted and pruned branch`, async () => {
    using site = await inProcess({ files: { "repo/a": "a" } });
    const { git, start, state } = prepare(site, layout);
    const [before, draft] = [state(), git("git rev-parse draft").trim()];
    const isStored = () => git("git cat-file --batch-all-objects --batch-check").includes(draft);
    const run = await start(shell("n", DESTROY));
    assert.deepEqual([run.status, isStored()], ["done", false]);
    await undoRun(site.service, run.id);
    assert.deepEqual([state(), isStored()], [before, true]);

    const again = await start(shell("a", commit("kept")), shell("b", DESTROY, { needs: ["a"] }));
    assert.deepEqual([again.status, isStored()], ["done", false]);
    const fork = await rewindRun(site.service, again.id, { node: "b", args: { command: "true" } }, UNATTENDED);
    assert.equal(git("git fsck --no-dangling; git log --format=%s; git log --format=%s draft"), "kept\nfirst\ndraft\n");
    await undoRun(site.service, fork.id);
    assert.equal(git("git fsck --no-dangling; git log --format=%s; git branch --list draft"), "kept\nfirst\n");
  });
}
