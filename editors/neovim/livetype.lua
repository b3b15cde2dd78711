vim.lsp.config("livetype", {
  cmd = { "livetype", "server" },
  filetypes = { "python" },
  root_markers = { "pyproject.toml", ".git" },
  settings = { livetype = { companion = false } },
})
vim.lsp.enable("livetype")
vim.lsp.inlay_hint.enable(true)
