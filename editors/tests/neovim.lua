-- Look at wide.py as a user would, and print what Neovim then holds, as JSON.

local function await(what, get)
  local found
  assert(vim.wait(120000, function()
    found = get()
    return found
  end, 50), what .. " never came")
  return found
end

local function text_of(diagnostic)
  return vim.api.nvim_buf_get_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
end

vim.cmd.edit("wide.py")
local diagnostic = await("a diagnostic", function() return vim.diagnostic.get(0)[1] end)
local seen = { underlined = text_of(diagnostic), message = diagnostic.message }
seen.encoding = vim.lsp.get_clients()[1].offset_encoding

-- The first hint may come from stubs alone. The server has it drawn again once NumPy has loaded.
seen.hint = await("a shape hint", function()
  local hint = vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):find(function(each)
    return each.inlay_hint.position.line == 2 and each.inlay_hint.label:find("%[")
  end)
  return hint and hint.inlay_hint.label
end)

vim.fn.search("flat")
vim.lsp.buf.hover()
local window = await("the hover", function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false), "\n")

vim.lsp.buf.rename("row")
seen.renamed = await("the rename", function()
  local line = vim.api.nvim_get_current_line()
  return line:find("row") and line
end)

vim.api.nvim_buf_set_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, { "row.sum()" })
await("the error's going", function() return #vim.diagnostic.get(0) == 0 end)
vim.fn.search("sum")
local params = vim.lsp.util.make_position_params(0, seen.encoding)
local reply = vim.lsp.get_clients()[1]:request_sync("textDocument/completion", params, 60000, 0)
seen.offered = vim.tbl_map(function(item) return item.label end, reply.result.items)

io.stdout:write(vim.json.encode(seen))
